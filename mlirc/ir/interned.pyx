"""One object for each distinct type or attribute, so that equality is identity."""

from cpython.object cimport PyObject_GenericSetAttr
from cpython.ref cimport PyObject

cdef extern from "Python.h":
    Py_ssize_t reference_count "Py_REFCNT"(PyObject*)
    PyObject* PyDict_GetItem(object, object)

from mlirc.ir.diagnostics import LimitError

cdef unsigned MOST_LEVELS = 200
cdef unsigned MOST_PARTS = 1 << 22
cdef Py_ssize_t FIRST_SWEEP = 1 << 16
cdef dict table = {}
cdef Py_ssize_t next_sweep = FIRST_SWEEP
cdef uint64_t next_serial = 1


cdef class Interned:
    def __setattr__(self, name, value):
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __reduce__(self):
        return type(self), self.params


cdef class Interning(type):
    def __call__(cls, *params, **named):
        cdef tuple names = cls.parameter_names
        if named or len(params) != len(names):
            params = with_defaults(cls, params, named)
        for param in params:
            if type(param) is list:
                params = tuple([tuple(each) if type(each) is list else each for each in params])
                break
        return intern(cls, params)


cdef tuple with_defaults(object cls, tuple params, dict named):
    cdef tuple names = cls.parameter_names
    cdef dict defaults = cls.parameter_defaults
    cdef list complete = list(params)
    for name in names[len(params):]:
        if name not in named and name not in defaults:
            raise TypeError(f"{cls.__name__} needs its parameter '{name}'")
        complete.append(named.pop(name) if name in named else defaults[name])
    if named or len(complete) != len(names):
        raise TypeError(f"{cls.__name__} takes the parameters {', '.join(names) or '()'}")
    return tuple(complete)


cdef int measure(Interned whole, tuple params) except -1:
    for param in params:
        if isinstance(param, Interned):
            whole.depth = max(whole.depth, (<Interned>param).depth + 1)
            whole.weight += (<Interned>param).weight + 1
            if whole.depth > MOST_LEVELS or whole.weight > MOST_PARTS:
                raise LimitError(f"a type or attribute is limited to {MOST_LEVELS} levels and {MOST_PARTS} parts")
        elif type(param) is tuple:
            measure(whole, param)
    return 0


cdef Interned intern(object cls, tuple params):
    global next_serial
    key = (cls, params)
    found = table.get(key)
    if found is not None:
        return <Interned>found
    cdef Interned made = Interned.__new__(cls)
    made.params = params
    if not cls.is_spelled_once:
        measure(made, params)
    made.serial = next_serial
    next_serial += 1
    for name, param in zip(<tuple>cls.parameter_names, params):
        PyObject_GenericSetAttr(made, name, param)
    canonical = made.canonical()
    if canonical is not made:
        return <Interned?>canonical
    if cls.is_distinct:
        return made
    if len(table) >= next_sweep:
        sweep()
    return table.setdefault(key, made)


cdef int sweep() except -1:
    """Forget what only the table holds. Newest first, so that a parent lets go of its parameters."""
    global next_sweep
    cdef list keys = list(table)
    cdef PyObject* entry
    while keys:
        key = keys.pop()
        entry = PyDict_GetItem(table, key)
        if entry != NULL and reference_count(entry) == 1:
            del table[key]
    next_sweep = max(FIRST_SWEEP, 2 * len(table))
    return 0
