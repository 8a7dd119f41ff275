"""NumPy's names for element types."""

from typing import Any

from mlirc.ir.types import ComplexType, IndexType, IntegerType, f32, f64, i1


def dtype_of(element: Any) -> Any:
    import numpy

    if element is i1:
        return numpy.dtype(bool)
    if isinstance(element, IntegerType | IndexType) and element.width in (8, 16, 32, 64):
        return numpy.dtype(f"{'u' if element.signedness == 'u' else ''}int{element.width}")
    if isinstance(element, ComplexType) and element.part in (f32, f64):
        return numpy.dtype(f"complex{2 * element.part.width}")
    name = {"f16": "float16", "f32": "float32", "f64": "float64", "bf16": "bfloat16"}.get(str(element))
    if name not in numpy.sctypeDict:
        advice = "; import ml_dtypes first" if name else ""
        raise NotImplementedError(f"NumPy has no type for '{element}'{advice}")
    return numpy.dtype(name)
