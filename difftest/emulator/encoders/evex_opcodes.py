"""The opcodes of the AVX-512 instructions that dagsim writes."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple


class Opcode(NamedTuple):
    map: int
    """1, 2 and 3 are 0F, 0F38 and 0F3A."""
    prefix: int
    """0 to 3 are none, 66, F3 and F2."""
    wide: bool | None
    """The W bit, unless it is the size of an integer operand that decides it."""
    byte: int
    digit: int | None
    """What ModRM holds in place of a register."""
    writes_place: bool
    """It is the first operand that may be memory, and not the last."""
    has_vex: bool


_OPCODES = {
    (1, 0, False): """
        vmovups=10 vmovups.store<11 vunpcklps=14 vunpckhps=15 vmovaps=28 vmovaps.store<29
        vucomiss=2e kandw=41 kandnw=42 knotw=44 korw=45 kxnorw=46 kxorw=47 kunpckwd=4b
        vsqrtps=51 vandps=54 vandnps=55 vorps=56 vxorps=57 vaddps=58 vmulps=59 vcvtps2pd=5a
        vcvtdq2ps=5b vsubps=5c vminps=5d vdivps=5e vmaxps=5f *vcvttps2udq=78 *vcvtps2udq=79
        kmovw=90 kmovw.store<91 kmovw.in=92 kmovw.out=93 kortestw=98 vcmpps=c2 vshufps=c6""",
    (1, 0, True): """
        kandq=41 kandnq=42 knotq=44 korq=45 kxnorq=46 kxorq=47 kunpckdq=4b *vcvtqq2ps=5b
        *vcvttpd2udq=78 *vcvtpd2udq=79 kmovq=90 kmovq.store<91 kortestq=98""",
    (1, 1, False): """
        kandb=41 kandnb=42 knotb=44 korb=45 kxnorb=46 kxorb=47 kunpckbw=4b vcvtps2dq=5b
        vpunpcklbw=60 vpunpcklwd=61 vpunpckldq=62 vpacksswb=63 vpcmpgtb=64 vpcmpgtw=65
        vpcmpgtd=66 vpackuswb=67 vpunpckhbw=68 vpunpckhwd=69 vpunpckhdq=6a vpackssdw=6b vmovd=6e
        vpshufd=70 vpsllw.immediate=71/6 vpsraw.immediate=71/4 vpsrlw.immediate=71/2
        *vprold=72/1 vpslld.immediate=72/6 vpsrad.immediate=72/4 vpsrld.immediate=72/2
        vpslldq=73/7 vpsrldq=73/3 vpcmpeqb=74 vpcmpeqw=75 vpcmpeqd=76 *vcvttps2uqq=78
        *vcvtps2uqq=79 *vcvttps2qq=7a *vcvtps2qq=7b vmovd.out<7e vmovd.store<7e kmovb=90
        kmovb.store<91 kmovb.in=92 kmovb.out=93 kortestb=98 vpsrlw=d1 vpsrld=d2 vpmullw=d5
        vpsubusb=d8 vpsubusw=d9 vpminub=da *vpandd=db vpaddusb=dc vpaddusw=dd vpmaxub=de
        *vpandnd=df vpavgb=e0 vpsraw=e1 vpsrad=e2 vpavgw=e3 vpmulhuw=e4 vpmulhw=e5 vpsubsb=e8
        vpsubsw=e9 vpminsw=ea *vpord=eb vpaddsb=ec vpaddsw=ed vpmaxsw=ee *vpxord=ef vpsllw=f1
        vpslld=f2 vpmaddwd=f5 vpsadbw=f6 vpsubb=f8 vpsubw=f9 vpsubd=fa vpaddb=fc vpaddw=fd
        vpaddd=fe""",
    (1, 1, True): """
        vmovupd=10 vmovupd.store<11 vunpcklpd=14 vunpckhpd=15 vucomisd=2e kandd=41 kandnd=42
        knotd=44 kord=45 kxnord=46 kxord=47 vsqrtpd=51 vandpd=54 vandnpd=55 vorpd=56 vxorpd=57
        vaddpd=58 vmulpd=59 vcvtpd2ps=5a vsubpd=5c vminpd=5d vdivpd=5e vmaxpd=5f vpunpcklqdq=6c
        vpunpckhqdq=6d vmovq.in=6e *vmovdqa64=6f *vprolq=72/1 *vpsraq.immediate=72/4
        vpsllq.immediate=73/6 vpsrlq.immediate=73/2 *vcvttpd2uqq=78 *vcvtpd2uqq=79
        *vcvttpd2qq=7a *vcvtpd2qq=7b vmovq.out<7e *vmovdqa64.store<7f kmovd=90 kmovd.store<91
        kortestd=98 vcmppd=c2 vshufpd=c6 vpsrlq=d3 vpaddq=d4 vmovq.store<d6 *vpandq=db
        *vpandnq=df *vpsraq=e2 vcvttpd2dq=e6 *vporq=eb *vpxorq=ef vpsllq=f3 vpmuludq=f4
        vpsubq=fb""",
    (1, 2, False): """
        vmovss=10 vmovss.store<11 vsqrtss=51 vaddss=58 vmulss=59 vcvtss2sd=5a vcvttps2dq=5b
        vsubss=5c vminss=5d vdivss=5e vmaxss=5f *vmovdqu32=6f vpshufhw=70 *vcvtudq2pd=7a
        *vmovdqu32.store<7f vcvtdq2pd=e6""",
    (1, 2, True): "*vmovdqu64=6f *vcvtuqq2pd=7a vmovq=7e *vmovdqu64.store<7f *vcvtqq2pd=e6",
    (1, 2, None): "vcvtsi2ss=2a vcvttss2si=2c vcvtss2si=2d *vcvttss2usi=78 *vcvtusi2ss=7b",
    (1, 3, False): """
        *vmovdqu8=6f vpshuflw=70 *vcvtudq2ps=7a *vmovdqu8.store<7f kmovd.in=92 kmovd.out=93""",
    (1, 3, True): """
        vmovsd=10 vmovsd.store<11 vmovddup=12 vsqrtsd=51 vaddsd=58 vmulsd=59 vcvtsd2ss=5a
        vsubsd=5c vminsd=5d vdivsd=5e vmaxsd=5f *vmovdqu16=6f *vcvtuqq2ps=7a *vmovdqu16.store<7f
        kmovq.in=92 kmovq.out=93 vcvtpd2dq=e6""",
    (1, 3, None): "vcvtsi2sd=2a vcvttsd2si=2c vcvtsd2si=2d *vcvttsd2usi=78 *vcvtusi2sd=7b",
    (2, 1, False): """
        vpshufb=00 vpmaddubsw=04 vpmulhrsw=0b vpermilps=0c vcvtph2ps=13 *vprorvd=14 *vprolvd=15
        vpermps=16 vbroadcastss=18 *vbroadcastf32x4=1a vpabsb=1c vpabsw=1d vpabsd=1e
        vpmovsxbw=20 vpmovsxbd=21 vpmovsxbq=22 vpmovsxwd=23 vpmovsxwq=24 vpmovsxdq=25
        *vptestmb=26 *vptestmd=27 vpackusdw=2b *vscalefps=2c vpmovzxbw=30 vpmovzxbd=31
        vpmovzxbq=32 vpmovzxwd=33 vpmovzxwq=34 vpmovzxdq=35 vpermd=36 vpminsb=38 vpminsd=39
        vpminuw=3a vpminud=3b vpmaxsb=3c vpmaxsd=3d vpmaxuw=3e vpmaxud=3f vpmulld=40
        *vgetexpps=42 *vplzcntd=44 vpsrlvd=45 vpsravd=46 vpsllvd=47 *vpdpbusd=50 *vpdpbusds=51
        *vpdpwssd=52 *vpdpwssds=53 *vpopcntb=54 *vpopcntd=55 vpbroadcastd=58 *vpexpandb=62
        *vpcompressb<63 *vpblendmd=64 *vblendmps=65 *vpblendmb=66 *vpshldvd=71 *vpshrdvd=73
        *vpermi2b=75 *vpermi2d=76 *vpermi2ps=77 vpbroadcastb=78 vpbroadcastw=79
        vpbroadcastb.in=7a vpbroadcastw.in=7b vpbroadcastd.in=7c *vpermt2b=7d *vpermt2d=7e
        *vpermt2ps=7f *vexpandps=88 *vpexpandd=89 *vcompressps<8a *vpcompressd<8b *vpermb=8d
        vpgatherdd=90 vpgatherqd=91 vgatherdps=92 vgatherqps=93 vfmaddsub132ps=96
        vfmsubadd132ps=97 vfmadd132ps=98 vfmadd132ss=99 vfmsub132ps=9a vfmsub132ss=9b
        vfnmadd132ps=9c vfnmadd132ss=9d vfnmsub132ps=9e vfnmsub132ss=9f *vpscatterdd<a0
        *vpscatterqd<a1 *vscatterdps<a2 *vscatterqps<a3 vfmaddsub213ps=a6 vfmsubadd213ps=a7
        vfmadd213ps=a8 vfmadd213ss=a9 vfmsub213ps=aa vfmsub213ss=ab vfnmadd213ps=ac
        vfnmadd213ss=ad vfnmsub213ps=ae vfnmsub213ss=af vfmaddsub231ps=b6 vfmsubadd231ps=b7
        vfmadd231ps=b8 vfmadd231ss=b9 vfmsub231ps=ba vfmsub231ss=bb vfnmadd231ps=bc
        vfnmadd231ss=bd vfnmsub231ps=be vfnmsub231ss=bf *vpconflictd=c4""",
    (2, 1, True): """
        vpermilpd=0d *vpsrlvw=10 *vpsravw=11 *vpsllvw=12 *vprorvq=14 *vprolvq=15 vpermpd=16
        vbroadcastsd=19 *vbroadcastf64x4=1b *vpabsq=1f *vptestmw=26 *vptestmq=27 vpmuldq=28
        vpcmpeqq=29 *vscalefpd=2c vpermq=36 vpcmpgtq=37 *vpminsq=39 *vpminuq=3b *vpmaxsq=3d
        *vpmaxuq=3f *vpmullq=40 *vgetexppd=42 *vplzcntq=44 vpsrlvq=45 *vpsravq=46 vpsllvq=47
        *vpopcntw=54 *vpopcntq=55 vpbroadcastq=59 *vpexpandw=62 *vpcompressw<63 *vpblendmq=64
        *vblendmpd=65 *vpblendmw=66 *vpshldvw=70 *vpshldvq=71 *vpshrdvw=72 *vpshrdvq=73
        *vpermi2w=75 *vpermi2q=76 *vpermi2pd=77 vpbroadcastq.in=7c *vpermt2w=7d *vpermt2q=7e
        *vpermt2pd=7f *vpmultishiftqb=83 *vexpandpd=88 *vpexpandq=89 *vcompresspd<8a
        *vpcompressq<8b *vpermw=8d vpgatherdq=90 vpgatherqq=91 vgatherdpd=92 vgatherqpd=93
        vfmaddsub132pd=96 vfmsubadd132pd=97 vfmadd132pd=98 vfmadd132sd=99 vfmsub132pd=9a
        vfmsub132sd=9b vfnmadd132pd=9c vfnmadd132sd=9d vfnmsub132pd=9e vfnmsub132sd=9f
        *vpscatterdq<a0 *vpscatterqq<a1 *vscatterdpd<a2 *vscatterqpd<a3 vfmaddsub213pd=a6
        vfmsubadd213pd=a7 vfmadd213pd=a8 vfmadd213sd=a9 vfmsub213pd=aa vfmsub213sd=ab
        vfnmadd213pd=ac vfnmadd213sd=ad vfnmsub213pd=ae vfnmsub213sd=af *vpmadd52luq=b4
        *vpmadd52huq=b5 vfmaddsub231pd=b6 vfmsubadd231pd=b7 vfmadd231pd=b8 vfmadd231sd=b9
        vfmsub231pd=ba vfmsub231sd=bb vfnmadd231pd=bc vfnmadd231sd=bd vfnmsub231pd=be
        vfnmsub231sd=bf *vpconflictq=c4""",
    (2, 2, False): """
        *vpmovuswb<10 *vpmovusdb<11 *vpmovusqb<12 *vpmovusdw<13 *vpmovusqw<14 *vpmovusqd<15
        *vpmovswb<20 *vpmovsdb<21 *vpmovsqb<22 *vpmovsdw<23 *vpmovsqw<24 *vpmovsqd<25
        *vptestnmb=26 *vptestnmd=27 *vpmovm2b=28 *vpmovb2m=29 *vpmovwb<30 *vpmovdb<31
        *vpmovqb<32 *vpmovdw<33 *vpmovqw<34 *vpmovqd<35 *vpmovm2d=38 *vpmovd2m=39""",
    (2, 2, True): """
        *vptestnmw=26 *vptestnmq=27 *vpmovm2w=28 *vpmovw2m=29 *vpmovm2q=38 *vpmovq2m=39""",
    (3, 1, False): """
        *valignd=03 vpermilps.immediate=04 *vrndscaleps=08 *vrndscaless=0a vpalignr=0f
        *vinsertf32x4=18 *vextractf32x4<19 vcvtps2ph<1d *vpcmpud=1e *vpcmpd=1f *vpternlogd=25
        *vgetmantps=26 kshiftrb=30 kshiftrd=31 kshiftlb=32 kshiftld=33 *vinserti32x4=38
        *vextracti32x4<39 *vpcmpub=3e *vpcmpb=3f *vpshldd=71 *vpshrdd=73""",
    (3, 1, True): """
        vpermq.immediate=00 vpermpd.immediate=01 *valignq=03 *vrndscalepd=09 *vrndscalesd=0b
        *vinsertf64x4=1a *vextractf64x4<1b *vpcmpuq=1e *vpcmpq=1f *vshuff64x2=23 *vpternlogq=25
        *vgetmantpd=26 kshiftrw=30 kshiftrq=31 kshiftlw=32 kshiftlq=33 *vinserti64x4=3a
        *vextracti64x4<3b *vpcmpuw=3e *vpcmpw=3f *vshufi64x2=43 *vpshldw=70 *vpshldq=71
        *vpshrdw=72 *vpshrdq=73""",
}
"""By map, prefix and W. `*` marks a mnemonic with no VEX form, and `<` one that `writes_place`.
After a dot stands the kind of operands that an opcode is for, if the mnemonic has several."""
_ENTRY = re.compile(r"(\*?)(\w+)\.?(\w*)([=<])(..)/?(\d?)")


@cache
def opcodes() -> dict[str, dict[str, Opcode]]:
    found: dict[str, dict[str, Opcode]] = {}
    for (table, prefix, wide), entries in _OPCODES.items():
        for star, mnemonic, variant, way, byte, digit in _ENTRY.findall(entries):
            number = int(digit) if digit else None
            opcode = Opcode(table, prefix, wide, int(byte, 16), number, way == "<", not star)
            found.setdefault(mnemonic, {})[variant] = opcode
    return found
