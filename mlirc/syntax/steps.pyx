"""An op's format, compiled: what the parser and the printer each interpret."""


cdef class Step:
    def __init__(self, int code, Field field=None):
        self.code = <Code>code
        self.field = field
        self.space = b""
        if code == ATTRIBUTE_VALUE:
            self.keywords = field.attribute_kind.keywords


cdef class Format:
    def __init__(self, list steps not None, tuple equals not None, tuple unlisted not None):
        self.steps = steps
        self.equals = equals
        self.unlisted = unlisted
