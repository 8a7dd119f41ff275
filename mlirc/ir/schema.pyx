"""The tables that an op's declaration becomes, in the form that the core interprets."""

from sys import intern

cdef list every_info = []  # ops point at theirs without counting
cdef Py_ssize_t MEMO_LIMIT = 4096


cdef OpInfo info_numbered(size_t serial):
    return every_info[serial - 1]


cdef class Derivation:
    def __init__(self, tuple sources not None, function):
        self.sources = sources
        self.function = function
        self.memo = {}

    cdef object apply(self, object key):
        """The type or types for `key`: what the one source holds, or a tuple of what each holds."""
        cdef Field source = self.sources[0]
        if self.function is None:
            return getattr(key, "type", None) if source.kind == ATTRIBUTE else key
        derived = self.memo.get(key)
        if derived is None:
            arguments = []
            for source, held in zip(self.sources, (key,) if len(self.sources) == 1 else key):
                decode = source.kind == ATTRIBUTE and held is not None
                arguments.append(source.attribute_kind.decode(held) if decode else held)
            derived = self.function(*arguments)
            if type(derived) is list:
                derived = tuple(derived)
            if len(self.memo) >= MEMO_LIMIT:
                self.memo.clear()
            self.memo[key] = derived
        return derived


cdef class Field:
    def __init__(self, str name not None, int kind, int arity, declaration):
        self.name = name
        self.kind = <FieldKind>kind
        self.arity = <Arity>arity
        self.declaration = declaration
        self.encoded, self.decoded = {}, {}


cdef class OpInfo:
    def __init__(self, str name not None, cls, unsigned traits, list fields not None):
        cdef Field field
        cdef list by_kind = [[], [], [], [], []]
        if len(fields) > MAX_FIELDS:
            raise TypeError(f"'{name}' has more than {MAX_FIELDS} fields")
        self.name = name
        self.encoded_name = name.encode("utf-8", "surrogateescape")
        self.dialect = intern(name.partition(".")[0])
        self.cls = cls
        self.traits = traits
        every_info.append(self)
        self.serial = len(every_info)
        self.fields = tuple(fields)
        for index, field in enumerate(fields):
            field.info = self
            field.index = index
            field.position = len(by_kind[<int>field.kind])
            by_kind[<int>field.kind].append(field)
            self.variable_count[<int>field.kind] += field.arity != ONE
            field.is_at_position = not self.variable_count[<int>field.kind]
        self.operands, self.results, self.attributes, self.regions, self.successors = map(tuple, by_kind)
        self.by_name = {field.name: field for field in fields}
        self.by_attribute_name = {field.attribute_name: field for field in self.attributes}
        self.segments = self.by_attribute_name.get("operandSegmentSizes")
        self.symbol_name = self.by_attribute_name.get("sym_name") if traits & SYMBOL else None
        if traits & SYMBOL and self.symbol_name is None:
            raise TypeError(f"'{name}' is a symbol, so it needs the attribute 'sym_name'")
