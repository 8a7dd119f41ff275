// RUN: mlirc opt %s --verify-roundtrip | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic | %upstream/mlir-opt) <(%upstream/mlir-opt %s)
// RUN: diff <(%upstream/mlir-opt %s --mlir-print-op-generic | mlirc opt) <(%upstream/mlir-opt %s)

!matrix = tensor<4x4xf32>
#ki = affine_map<(i, j, k) -> (k, i)>
#kj = affine_map<(i, j, k) -> (k, j)>
#ij = affine_map<(i, j, k) -> (i, j)>
#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>

// CHECK-LABEL: @structured
func.func @structured(%a: !matrix, %v: tensor<4xf32>, %m: memref<4x4xf32>, %s: f32, %total: tensor<f32>) {
  // CHECK: linalg.generic {doc = "both", {{.*}} attrs = {mark}
  // CHECK-NEXT: ^bb0(%in: f32, %out: f32, %out_{{.*}}: f32):
  %0:2 = linalg.generic {indexing_maps = [#same, #same, #row], iterator_types = ["reduction", "parallel"], doc = "both", mark}
      ins(%a : !matrix) outs(%a, %v : !matrix, tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32, %z: f32):
    %i = linalg.index 1 : index
    linalg.yield %x, %y : f32, f32
  } -> (!matrix, tensor<4xf32>)
  // CHECK: linalg.fill ins(%arg3 : f32) outs(%arg2 : memref<4x4xf32>){{$}}
  linalg.fill ins(%s : f32) outs(%m : memref<4x4xf32>)
  // CHECK: linalg.matmul indexing_maps = [{{.*}}] {cast = #linalg.type_fn<cast_unsigned>} ins
  %1 = linalg.matmul indexing_maps = [#ki, #kj, #ij] {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %a : !matrix, !matrix) outs(%a : !matrix) -> !matrix
  %2 = linalg.contract indexing_maps = [#ki, #kj, #ij] ins(%a, %a : !matrix, !matrix) outs(%a : !matrix) -> !matrix
  %3 = linalg.elementwise kind=#linalg.elementwise_kind<sub> indexing_maps = [#same, #row, #same]
      ins(%a, %v : !matrix, tensor<4xf32>) outs(%a : !matrix) -> !matrix
  %4 = linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%a : !matrix) outs(%a : !matrix) -> !matrix
  // CHECK: %mapped = linalg.map { arith.addf } ins
  %5 = linalg.map ins(%a, %a : !matrix, !matrix) outs(%a : !matrix) (%x: f32, %y: f32, %z: f32) {
    %sum = arith.addf %x, %y : f32
    linalg.yield %sum : f32
  }
  %6 = linalg.map outs(%a : !matrix) (%z: f32) { linalg.yield %s : f32 }
  // CHECK: %reduced = linalg.reduce { arith.mulf {fastmath = #arith.fastmath<fast>} } ins
  %7 = linalg.reduce { arith.mulf {fastmath = #arith.fastmath<fast>} } ins(%a : !matrix) outs(%v : tensor<4xf32>) dimensions = [1]
  %8 = linalg.transpose ins(%a : !matrix) outs(%a : !matrix) permutation = [1, 0] {mark}
  %9 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%a : !matrix) dimensions = [0]
  linalg.dot ins(%v, %v : tensor<4xf32>, tensor<4xf32>) outs(%total : tensor<f32>) -> tensor<f32>
  return
}

// CHECK-LABEL: @aggregates
func.func @aggregates(%a: tensor<5x?xf32>, %packed: tensor<?x3x2x?xf32>, %n: index, %zero: f32,
                      %filter: tensor<2x3x3x5xf32>, %transformed: tensor<6x6x5x2xf32>) {
  %0 = linalg.softmax dimension(1) ins(%a : tensor<5x?xf32>) outs(%a : tensor<5x?xf32>) -> tensor<5x?xf32>
  // CHECK: %pack = linalg.pack {{.*}} inner_tiles = [2, %arg2]
  %1 = linalg.pack %a padding_value(%zero : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, %n]
      into %packed : tensor<5x?xf32> -> tensor<?x3x2x?xf32>
  %2 = linalg.unpack %1 outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, %n]
      into %a : tensor<?x3x2x?xf32> -> tensor<5x?xf32>
  %3 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<2x3x3x5xf32>)
      outs(%transformed : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>
  return
}
