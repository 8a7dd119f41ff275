// RUN: mlirc opt %s --arith-expand=include-bf16 --canonicalize | filecheck %s

// Ties go to the even neighbour, and NaN stays NaN.
// CHECK: dense<[1.000000e+00, 1.015625, 0x7FC00000]> : vector<3xf32>
func.func @through_bf16() -> vector<3xf32> {
  %x = arith.constant dense<[1.00390625, 1.01171875, 0x7F800001]> : vector<3xf32>
  %0 = arith.truncf %x : vector<3xf32> to vector<3xbf16>
  %1 = arith.extf %0 : vector<3xbf16> to vector<3xf32>
  return %1 : vector<3xf32>
}

// CHECK: arith.cmpi ult, %arg0, %arg1
// CHECK-NEXT: arith.select
func.func @least(%a: i8, %b: i8) -> i8 {
  %0 = arith.minui %a, %b : i8
  return %0 : i8
}
