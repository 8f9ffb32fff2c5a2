from contextlib import nullcontext


def encoding_in_sidecar(*_: object, **__: object) -> nullcontext[None]:
    return nullcontext()
