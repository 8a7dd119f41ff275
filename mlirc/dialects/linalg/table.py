"""The named ops that differ only in a formula or a scalar function, a row each."""

from __future__ import annotations

from functools import cache
from typing import Any

from mlirc.dialects.linalg.families import Formulaic, MatmulLike, Pointwise, Pooling, Quantized
from mlirc.ir import Attr, Op, define
from mlirc.ir.elements import DenseAttr
from mlirc.ir.kinds import Kind
from mlirc.ir.types import TensorType, i64


class _Steps(Kind):
    """A tensor with an integer for each dimension of a window, seen as a tuple."""

    def __init__(self, rank: int) -> None:
        description = f"i64 elements of shape [{rank}]"
        super().__init__(description, DenseAttr, test=lambda a: (a.type.shape, a.type.element) == ((rank,), i64))

    def encode(self, value: Any) -> Any:
        return DenseAttr.of(TensorType((len(value),), i64), value)

    def decode(self, attribute: Any) -> Any:
        return tuple(attribute.values())


@cache
def _window_fields(rank: int) -> dict[str, Any]:
    return dict.fromkeys(("strides", "dilations"), Attr(_Steps(rank), optional=True))


def _op(name: str, base: type[Op], **body: Any) -> Any:
    return define(name.title().replace("_", ""), base, f"linalg.{name}", **body)


def _pointwise(name: str, function: str = "") -> Any:
    return _op(name, Pointwise, function=function or name)


def _product(name: str, formula: str, loops: str = "", base: type[Op] = Formulaic, **body: Any) -> Any:
    """Unless given, the loops are the output's and then the second input's. Scalar inputs are zero points."""
    inputs, _, output = formula.partition("->")
    loops = loops or "".join(dict.fromkeys(output + inputs.split(",")[1]))
    return _op(name, Quantized if ",," in formula else base, formula=formula, loops=loops, **body)


def _strided(name: str, formula: str, loops: str = "", **body: Any) -> Any:
    return _product(name, formula, loops, **_window_fields(sum(map(str.isupper, formula))), **body)


def _pooling(layout: str, how: str) -> Any:
    formula = f"{layout},{layout.strip('nc').upper()}->{layout}"
    function = {"sum": "add", "max": "max_signed", "min": "min_signed"}.get(how, how)
    return _strided(f"pooling_{layout}_{how}", formula, base=Pooling, function=function)


Exp = _pointwise("exp")
Log = _pointwise("log")
Abs = _pointwise("abs")
Ceil = _pointwise("ceil")
Floor = _pointwise("floor")
NegF = _pointwise("negf")
Reciprocal = _pointwise("reciprocal")
Round = _pointwise("round")
Sqrt = _pointwise("sqrt")
Rsqrt = _pointwise("rsqrt")
Square = _pointwise("square")
Tanh = _pointwise("tanh")
Erf = _pointwise("erf")
Add = _pointwise("add")
Sub = _pointwise("sub")
Mul = _pointwise("mul")
Div = _pointwise("div")
DivUnsigned = _pointwise("div_unsigned")
Max = _pointwise("max", "max_signed")
Min = _pointwise("min", "min_signed")
PowF = _pointwise("powf")
Select = _pointwise("select")

Matmul = _product("matmul", "ik,kj->ij", base=MatmulLike)
BatchMatmul = _product("batch_matmul", "bik,bkj->bij", base=MatmulLike)
BatchReduceMatmul = _product("batch_reduce_matmul", "bik,bkj->ij", "bijk", base=MatmulLike)
QuantizedMatmul = _product("quantized_matmul", "ik,kj,,->ij")
QuantizedBatchMatmul = _product("quantized_batch_matmul", "bik,bkj,,->bij")
Mmt4D = _product("mmt4d", "ikxz,jkyz->ijxy", "ijkxyz")
BatchMmt4D = _product("batch_mmt4d", "bikxz,bjkyz->bijxy", "bijkxyz")
Matvec = _product("matvec", "ik,k->i")
Vecmat = _product("vecmat", "k,kj->j")
BatchMatvec = _product("batch_matvec", "bik,bk->bi")
BatchVecmat = _product("batch_vecmat", "bk,bkj->bj")
Dot = _product("dot", "k,k->")
Conv1D = _product("conv_1d", "w,W->w")
Conv2D = _product("conv_2d", "hw,HW->hw")
Conv3D = _product("conv_3d", "dhw,DHW->dhw")

Conv1DNwcWcf = _strided("conv_1d_nwc_wcf", "nwc,Wcf->nwf")
Conv1DNcwFcw = _strided("conv_1d_ncw_fcw", "ncw,fcW->nfw")
Conv2DNhwcHwcf = _strided("conv_2d_nhwc_hwcf", "nhwc,HWcf->nhwf")
Conv2DNhwcHwcfQ = _strided("conv_2d_nhwc_hwcf_q", "nhwc,HWcf,,->nhwf")
Conv2DNhwcFhwc = _strided("conv_2d_nhwc_fhwc", "nhwc,fHWc->nhwf")
Conv2DNhwcFhwcQ = _strided("conv_2d_nhwc_fhwc_q", "nhwc,fHWc,,->nhwf")
Conv2DNchwFchw = _strided("conv_2d_nchw_fchw", "nchw,fcHW->nfhw")
Conv2DNchwFchwQ = _strided("conv_2d_nchw_fchw_q", "nchw,fcHW,,->nfhw")
Conv2DNgchwFgchw = _strided("conv_2d_ngchw_fgchw", "ngchw,fgcHW->ngfhw")
Conv2DNgchwGfchw = _strided("conv_2d_ngchw_gfchw", "ngchw,gfcHW->ngfhw")
Conv2DNgchwGfchwQ = _strided("conv_2d_ngchw_gfchw_q", "ngchw,gfcHW,,->ngfhw")
Conv2DNhwgcGfhwc = _strided("conv_2d_nhwgc_gfhwc", "nhwgc,gfHWc->nhwgf")
Conv2DNhwgcGfhwcQ = _strided("conv_2d_nhwgc_gfhwc_q", "nhwgc,gfHWc,,->nhwgf")
Conv3DNdhwcDhwcf = _strided("conv_3d_ndhwc_dhwcf", "ndhwc,DHWcf->ndhwf")
Conv3DNdhwcDhwcfQ = _strided("conv_3d_ndhwc_dhwcf_q", "ndhwc,DHWcf,,->ndhwf")
Conv3DNcdhwFcdhw = _strided("conv_3d_ncdhw_fcdhw", "ncdhw,fcDHW->nfdhw")

DepthwiseConv1DNwcWc = _strided("depthwise_conv_1d_nwc_wc", "nwc,Wc->nwc")
DepthwiseConv1DNcwCw = _strided("depthwise_conv_1d_ncw_cw", "ncw,cW->ncw", "nwcW")
DepthwiseConv1DNwcWcm = _strided("depthwise_conv_1d_nwc_wcm", "nwc,Wcm->nwcm")
DepthwiseConv2DNhwcHwc = _strided("depthwise_conv_2d_nhwc_hwc", "nhwc,HWc->nhwc")
DepthwiseConv2DNhwcHwcQ = _strided("depthwise_conv_2d_nhwc_hwc_q", "nhwc,HWc,,->nhwc")
DepthwiseConv2DNchwChw = _strided("depthwise_conv_2d_nchw_chw", "nchw,cHW->nchw", "nhwcHW")
DepthwiseConv2DNhwcHwcm = _strided("depthwise_conv_2d_nhwc_hwcm", "nhwc,HWcm->nhwcm")
DepthwiseConv2DNhwcHwcmQ = _strided("depthwise_conv_2d_nhwc_hwcm_q", "nhwc,HWcm,,->nhwcm")
DepthwiseConv3DNdhwcDhwc = _strided("depthwise_conv_3d_ndhwc_dhwc", "ndhwc,DHWc->ndhwc", "ndhwDHWc")
DepthwiseConv3DNcdhwCdhw = _strided("depthwise_conv_3d_ncdhw_cdhw", "ncdhw,cDHW->ncdhw", "ndhwDHWc")
DepthwiseConv3DNdhwcDhwcm = _strided("depthwise_conv_3d_ndhwc_dhwcm", "ndhwc,DHWcm->ndhwcm", "ndhwmDHWc")

PoolingNwcSum = _pooling("nwc", "sum")
PoolingNwcMax = _pooling("nwc", "max")
PoolingNwcMaxUnsigned = _pooling("nwc", "max_unsigned")
PoolingNwcMin = _pooling("nwc", "min")
PoolingNwcMinUnsigned = _pooling("nwc", "min_unsigned")
PoolingNcwSum = _pooling("ncw", "sum")
PoolingNcwMax = _pooling("ncw", "max")
PoolingNhwcSum = _pooling("nhwc", "sum")
PoolingNhwcMax = _pooling("nhwc", "max")
PoolingNhwcMaxUnsigned = _pooling("nhwc", "max_unsigned")
PoolingNhwcMin = _pooling("nhwc", "min")
PoolingNhwcMinUnsigned = _pooling("nhwc", "min_unsigned")
PoolingNchwSum = _pooling("nchw", "sum")
PoolingNchwMax = _pooling("nchw", "max")
PoolingNdhwcSum = _pooling("ndhwc", "sum")
PoolingNdhwcMax = _pooling("ndhwc", "max")
PoolingNdhwcMin = _pooling("ndhwc", "min")
