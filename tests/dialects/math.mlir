// RUN: mlirc opt %s --canonicalize | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic) <(%upstream/mlir-opt %s --mlir-print-op-generic)

func.func @syntax(%x: f32, %v: vector<4xf16>, %n: vector<4xi32>) {
  %0 = math.clampf %x to [%x, %x] fastmath<fast> : f32
  %1:2 = math.sincos %v : vector<4xf16>
  %2 = math.fpowi %v, %n : vector<4xf16>, vector<4xi32>
  %3 = math.fma %x, %x, %x : f32
  %4 = math.isnormal %v : vector<4xf16>
  return
}

// CHECK-LABEL: @folds
func.func @folds() -> (vector<4xf32>, vector<4xf32>, vector<3xi8>, vector<3xi8>, vector<4xf32>) {
  %x = arith.constant dense<[-0.25, 0.49999997, 2.5, -3.5]> : vector<4xf32>
  // CHECK-DAG: dense<[-0.000000e+00, 0.000000e+00, 3.000000e+00, -4.000000e+00]>
  %0 = math.round %x : vector<4xf32>
  // CHECK-DAG: dense<[-0.000000e+00, 0.000000e+00, 2.000000e+00, -4.000000e+00]>
  %1 = math.roundeven %x : vector<4xf32>
  %n = arith.constant dense<[0, -1, 6]> : vector<3xi8>
  // CHECK-DAG: dense<[8, 0, 5]>
  %2 = math.ctlz %n : vector<3xi8>
  // CHECK-DAG: dense<[1, -1, 64]>
  %3 = math.ipowi %n, %n : vector<3xi8>
  // CHECK: math.sqrt
  %4 = math.sqrt %x : vector<4xf32>
  return %0, %1, %2, %3, %4 : vector<4xf32>, vector<4xf32>, vector<3xi8>, vector<3xi8>, vector<4xf32>
}
