// RUN: mlirc opt %s --canonicalize | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic) <(%upstream/mlir-opt %s --mlir-print-op-generic)

// CHECK: #complex.number<:f32 1.000000e+00, -2.000000e+00> : complex<f32>
func.func @parts(%x: f32, %n: i8) -> (f32, f32, i64) attributes {number = #complex.number<:f32 1.0, -2.0>} {
  // CHECK: %cst = arith.constant 2.000000e+00 : f32
  %k = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %im = complex.im %k : complex<f32>
  %z = complex.create %x, %im : complex<f32>
  %re = complex.re %z : complex<f32>
  // CHECK: complex.powi %0, %arg1 fastmath<nnan> : complex<f32>, i8
  %power = complex.powi %z, %n fastmath<nnan> : complex<f32>, i8
  %bits = complex.bitcast %power : complex<f32> to i64
  // CHECK: return %arg0, %cst, %2
  return %re, %im, %bits : f32, f32, i64
}
