// RUN: mlirc opt %s --verify-roundtrip | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic) <(%upstream/mlir-opt %s --mlir-print-op-generic)

func.func @flags_and_names(%a: i32, %x: f32, %v: vector<4xf64>, %mask: vector<4xi1>) {
  // CHECK: %c-3_i32 = arith.constant -3 : i32
  %k = arith.constant 0xFFFFFFFD : i32
  // CHECK: %cst = arith.constant 0.699999988 : f32
  %f = arith.constant 0.7 : f32
  // CHECK: arith.addi %arg0, %c-3_i32 overflow<nsw, nuw> : i32
  %0 = arith.addi %a, %k overflow<nuw, nsw> : i32
  // CHECK: arith.divsi %0, %arg0 exact : i32
  %1 = arith.divsi %0, %a exact : i32
  // CHECK: arith.mulf %arg1, %cst fastmath<nnan,contract> : f32
  %2 = arith.mulf %x, %f fastmath<contract, nnan> : f32
  // CHECK: %low, %high = arith.mului_extended
  %3:2 = arith.mului_extended %a, %a : i32
  // CHECK: arith.truncf %arg2 downward : vector<4xf64> to vector<4xf16>
  %4 = arith.truncf %v downward : vector<4xf64> to vector<4xf16>
  // CHECK: arith.select %arg3, %arg2, %arg2 : vector<4xi1>, vector<4xf64>
  %5 = arith.select %mask, %v, %v : vector<4xi1>, vector<4xf64>
  // CHECK: arith.cmpf ule, %arg1, %2 : f32
  %6 = arith.cmpf ule, %x, %2 : f32
  return
}
