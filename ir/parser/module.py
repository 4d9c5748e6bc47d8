"""Reads what stands at the top level of a file."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ir.datalayout import read_layout
from ir.errors import InputError, UnsupportedError
from ir.keywords import LINKAGES, SYMBOL_PROPERTIES
from ir.parser.body import BodyReader
from ir.parser.lexer import is_name, name_of
from ir.parser.metadata import MetadataReader
from ir.printer import format_value
from ir.types import PTR, VOID, FunctionType, PointerType, Type, is_sized
from ir.values import (
    Alias,
    Argument,
    Comdat,
    Expression,
    Function,
    Global,
    Module,
    Spelling,
    Value,
    Variable,
)

_SELECTIONS = ("any", "exactmatch", "largest", "nodeduplicate", "noduplicates", "samesize")
_SANITIZER_PROPERTIES = (
    "no_sanitize_address",
    "no_sanitize_hwaddress",
    "sanitize_address_dyninit",
    "sanitize_memtag",
)


class ModuleReader(MetadataReader):
    """Anything may be used before it is defined, so the file is read in two rounds.

    The first finds the definitions, by words that no function body contains, and reads their
    heads. The second goes through the file in order and reads the rest.
    """

    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        self.module = Module(file)
        self.module.text = "\n".join(self._lines) + "\n"
        self._rests: dict[int, tuple[int, Callable[[], object] | None]] = {}
        """For the start of each definition: where its head ends, and what reads the rest."""
        self._next_start: dict[int, int] = {}
        self._functions: dict[int, Function] = {}
        self._parameters: dict[Function, tuple[int, int]] = {}
        self._comdats: dict[str, Comdat] = {}

    def read(self) -> Module:
        self._read_heads()
        self.position = 0
        while self.peek():
            start = self.position
            if start in self._rests:
                self.position, rest = self._rests[start]
                if rest is not None:
                    rest()
            else:
                self._directive()
            if not self.tokens[start].startswith("uselistorder"):
                item = self._functions.get(start) or self.text(start, self.position)
                self.module.outline.append(item)
        for symbol in (*self.module.functions.values(), *self.module.variables.values()):
            if symbol.comdat is not None:
                symbol.comdat = self._comdats.get(symbol.comdat.name, symbol.comdat)
        return self.module

    def _read_heads(self) -> None:
        tokens = self.tokens
        types, groups, symbols, others = [], [], [], []
        for index in [i for i, token in enumerate(tokens) if token in ("=", "define", "declare")]:
            before = tokens[index - 1]
            if tokens[index] != "=":
                symbols.append(index)
            elif is_name(before, "%") and tokens[index + 1] == "type":
                types.append(index - 1)
            elif is_name(before, "@"):
                symbols.append(index - 1)
            elif is_name(before, "#") and tokens[index - 2] == "attributes":
                groups.append(index - 2)
            elif is_name(before, "!"):
                self.metadata_positions[before] = index + 1
                others.append(index - 1)
        starts = sorted([*types, *groups, *symbols, *others, tokens.index("")])
        self._next_start = dict(zip(starts, starts[1:]))
        for start in (*types, *groups, *symbols):
            self.position = start
            rest = self._head()
            self._rests[start] = self.position, rest

    def _head(self) -> Callable[[], object] | None:
        token = self.peek()
        if token in ("define", "declare"):
            return self._function_head()
        if token[0] == "@":
            return self._variable_head()
        if token[0] == "%":
            self.define_type()
        else:
            name = self.peek(1)
            self.position += 3
            self.expect("{")
            self.groups[name] = self.attributes()
            if not self.accept("}"):
                raise self.expected("an attribute or '}'")
        return None

    def _directive(self) -> None:
        token = self.peek()
        if token == "target" and self.peek(1) in ("triple", "datalayout"):
            field = "triple" if self.peek(1) == "triple" else "data_layout"
            self.position += 2
            self.expect("=")
            setattr(self.module, field, self.string())
            # llc never reads the file's layout, so a bad one is an error only where it counts.
            with suppress(InputError):
                self.layout = read_layout(text) if (text := self.module.data_layout) else None
        elif token == "!llvm.module.flags":
            self.position += 1
            for word in "=!{":
                self.expect(word)
            start = self.position
            while self.more("}", self.position == start):
                position = self.metadata_positions.get(self.peek(), self.position)
                self.module.flags.append(self.node())
                self.module.locations[self.module.flags[-1]] = self.location(position)
        elif self.accept("module"):
            self.expect("asm")
            self.module.assembly.append(self.string())
        elif self.accept("source_filename"):
            self.expect("=")
            self.string()
        elif token[0] in "!$^" and self.peek(1) == "=":
            if token[0] == "!" and token[1:2].isalpha() and self.peek(3) + self.peek(4) != "{}":
                self.module.locations[token] = self.location()
            self.position += 2
            if token[0] == "!":
                self.skip_metadata()
            elif token[0] == "$":
                self.expect("comdat")
                if self.peek() not in _SELECTIONS:
                    raise self.expected("a selection kind, such as 'any'")
                self._comdats[name_of(token)] = Comdat(name_of(token), self.take())
            else:
                self.take()
                self.bracketed() if self.peek() == "(" else self.number()
        elif token in ("uselistorder", "uselistorder_bb"):
            while self.take() != "," or self.peek() != "{":
                pass
            self.bracketed()
        else:
            raise self.expected("LLVM IR: 'define', 'declare', a global, a type or metadata")

    def _linkage(self) -> str | None:
        return self.take() if self.peek() in LINKAGES else None

    def _scope(self) -> str:
        """Passes over the other properties of a symbol too."""
        words = []
        while self.peek() in SYMBOL_PROPERTIES:
            words.append(self.take())
        return next((word for word in ("hidden", "protected", "dso_local") if word in words), "")

    def _new_global_name(self) -> str:
        if not is_name(self.peek(), "@"):
            raise self.expected("a name that starts with '@'")
        name = name_of(self.peek())
        if name in self.globals or name in self.aliases:
            raise self.error(f"{self.peek()} is defined twice")
        self.position += 1
        return name

    def _placement(self, symbol: Global) -> bool:
        """Reads an attachment or a word on where the linker puts a symbol, if there is one."""
        word = self.peek()
        if word in ("section", "code_model"):
            self.position += 1
            symbol.placement[word] = self.string()
        elif word in ("partition", "gc"):
            self.position += 1
            symbol.properties[word] = self.string()
        elif self.accept("comdat"):
            symbol.comdat = Comdat(self._comdat_name() if self.accept("(") else symbol.name, "any")
        elif word in _SANITIZER_PROPERTIES:
            symbol.properties[self.take()] = None
        elif self.at_attachment():
            symbol.metadata += (self.attachment(),)
        else:
            return False
        return True

    def _comdat_name(self) -> str:
        if not is_name(self.peek(), "$"):
            raise self.expected("a name that starts with '$'")
        name = name_of(self.take())
        self.expect(")")
        return name

    def _variable_head(self) -> Callable[[], object]:
        location = self.location()
        name = self._new_global_name()
        self.expect("=")
        linkage, scope = self._linkage(), self._scope()
        thread_local = self.accept("thread_local")
        if thread_local and self.peek() == "(":
            self.bracketed()
        self._scope()
        pointer = PointerType(self.address_space())
        self._scope()
        if self.peek() not in ("global", "constant", "alias", "ifunc"):
            raise self.expected("'global', 'constant' or 'alias'")
        is_set_outside = self.peek(-1) == "externally_initialized"
        kind, start = self.take(), self.position
        type_ = self.type()
        if kind in ("alias", "ifunc"):
            self.expect(",")
            alias = Alias(pointer, name, linkage or "external", location, scope, value_type=type_)
            alias.is_ifunc, self.module.aliases[name] = kind == "ifunc", alias
            if alias.is_ifunc and isinstance(type_, FunctionType):
                arguments = [Argument(t, str(i)) for i, t in enumerate(type_.parameters)]
                function = Function(PTR, name, signature=type_, arguments=arguments)
                self.globals[name] = self.module.functions[name] = function
            else:
                self.aliases[name] = alias, self.position
            return partial(self._alias_rest, alias)
        defined = linkage not in ("external", "extern_weak")
        if not is_sized(type_) and (defined or isinstance(type_, FunctionType) or type_ is VOID):
            raise self.error(f"a variable cannot have type {type_}", start)
        variable = Variable(pointer, name, linkage or "external", location, scope, value_type=type_)
        variable.constant, variable.thread_local = kind == "constant", thread_local
        variable.externally_initialized = is_set_outside
        self.globals[name] = self.module.variables[name] = variable
        return partial(self._variable_rest, variable, defined)

    def _alias_rest(self, alias: Alias) -> None:
        alias.aliasee = self.aliasee()
        while self.accept(","):
            if not self._placement(alias):
                raise self.expected("a property of an alias, such as 'partition'")

    def _variable_rest(self, variable: Variable, defined: bool) -> None:
        if defined:
            variable.initializer = self.constant(variable.value_type)
        variable.align = self.default_alignment(variable.value_type)
        variable.has_default_align = True
        while self.accept(","):
            if self.accept("align"):
                variable.align, variable.has_default_align = self.alignment(), False
            elif not self._placement(variable):
                raise self.expected("a property of a variable, such as 'align'")
        variable.properties |= self.attributes()

    def _function_head(self) -> Callable[[], object] | None:
        start = self.position
        defined, end = self.take() == "define", self._next_start[start]
        function = Function(PTR, "", signature=FunctionType(VOID, ()), arguments=[])
        function.location = self.location(start)
        try:
            self._signature(function)
        except UnsupportedError as error:
            # A type past the limits stops this function and its callers, and not the whole file.
            names = [i for i in range(start, end) if is_name(self.tokens[i], "@")]
            if not names:
                raise
            self.position = names[0]
            function.name, function.arguments = self._new_global_name(), []
            function.error = error if defined else None
            self.position = end
        self.globals[function.name] = self.module.functions[function.name] = function
        self._functions[start] = function
        if self.position == end and (function.error or not defined):
            function.spelling = Spelling("", "", self.text(start, end))
            return None
        return partial(self._function_rest, function, defined, start, end)

    def _signature(self, function: Function) -> None:
        while self.at_attachment():
            function.metadata += (self.attachment(),)
        function.linkage, function.scope = self._linkage() or "external", self._scope()
        function.convention = self.convention()
        function.result_attributes = self.attributes()
        result = self.type()
        function.name = self._new_global_name()
        opening = self.position
        self.expect("(")
        parameters: list[Type] = []
        variadic = False
        while not variadic and self.more(")", not parameters):
            if variadic := self.accept("..."):
                self.expect(")")
                continue
            parameters.append(self.type())
            attributes = self.attributes()
            name = name_of(self.take()) if is_name(self.peek(), "%") else ""
            function.arguments.append(Argument(parameters[-1], name, attributes))
        self._parameters[function] = opening, self.position
        function.signature = FunctionType(result, tuple(parameters), variadic)
        self._scope()
        function.type = PointerType(self.address_space())
        function.attributes = self.attributes()

    def _function_rest(self, function: Function, defined: bool, start: int, end: int) -> None:
        refusal = None
        while True:
            if self.peek() in ("prefix", "prologue"):
                refusal = self.unsupported(f"{self.peek()} data is not supported")
                self.position += 1
                self.typed_constant()
            elif self.accept("personality"):
                routine: Value = self.typed_constant()
                while isinstance(routine, Expression) and routine.instruction.opcode == "bitcast":
                    routine = routine.instruction.operands[0]
                function.properties["personality"] = format_value(routine).removeprefix("@")
            elif self.accept("align"):
                function.attributes["align"] = self.alignment()
            elif not self._placement(function):
                break
        if not defined:
            function.spelling = Spelling("", "", self.text(start, self.position))
            return
        if self.peek() != "{":
            raise self.expected("an attribute, or '{' and the function's body")
        (opening, closing), brace = self._parameters[function], self.position
        body = BodyReader(self, self.module, function)
        try:
            if refusal:
                raise refusal
            body.read()
        except InputError as error:
            function.error, function.blocks = error.with_traceback(None), []
            self.position = self._after_body(end)
        lost = sorted(self.unrecorded.intersection(self.tokens[brace : self.position]))
        obstacle = body.obstacle or ", ".join(lost)
        whole = self.text(start, self.position) if function.error or obstacle else None
        head = self.text(start, opening), self.text(closing, brace)
        function.spelling = Spelling(*head, whole, obstacle)

    def _after_body(self, end: int) -> int:
        """Where to go on after a bad body, so that no `target triple` that follows it is lost."""
        for position in range(min(self.position, end), end):
            if self.tokens[position : position + 2] == ["target", "triple"]:
                return position
        return end
