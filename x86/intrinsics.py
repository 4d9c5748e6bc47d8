def find_intrinsic(name, features):
    return None
