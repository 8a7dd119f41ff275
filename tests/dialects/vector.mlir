// RUN: mlirc opt %s --verify-roundtrip | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic --mlir-print-local-scope) <(%upstream/mlir-opt %s --mlir-print-op-generic --mlir-print-local-scope)

#dot = {
  indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
  iterator_types = ["reduction"],
  doc = "dot"
}

func.func @syntax(%m: memref<?x?xf32>, %t: tensor<?xf32>, %i: index, %x: f32, %v: vector<4xf32>, %on: vector<4xi1>) {
  %mask = vector.create_mask %i, %i : vector<2x4xi1>
  // CHECK: vector.transfer_read %arg0[%arg2, %arg2], %arg3, %0 {in_bounds = [true, false], permutation_map = #map}
  %0 = vector.transfer_read %m[%i, %i], %x, %mask
    {permutation_map = affine_map<(a, b) -> (b, a)>, in_bounds = [true, false]} : memref<?x?xf32>, vector<4x2xf32>
  // CHECK: vector.mask %arg5 { vector.transfer_write %arg4, %arg1[%arg2] : vector<4xf32>, tensor<?xf32> }
  %1 = vector.mask %on { vector.transfer_write %v, %t[%i] {in_bounds = [false]} : vector<4xf32>, tensor<?xf32> }
    : vector<4xi1> -> tensor<?xf32>
  // CHECK: iterator_types = ["reduction"], kind = #vector.kind<add>} %arg4, %arg4, %arg3 {doc = "dot"}
  %2 = vector.contract #dot %v, %v, %x : vector<4xf32>, vector<4xf32> into f32
  // CHECK: vector.outerproduct %arg4, %arg3, %arg4 {kind = #vector.kind<add>} : vector<4xf32>, f32
  %3 = vector.outerproduct %v, %x, %v : vector<4xf32>, f32
  // CHECK: vector.insert %arg3, %1 [%arg2, -1]
  %4 = vector.insert %x, %0[%i, -1] : f32 into vector<4x2xf32>
  // CHECK: %res1, %res2 = vector.deinterleave
  %5:2 = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>
  // CHECK: vector.reduction <maximumf>, %arg4, %arg3 fastmath<nnan>
  %6 = vector.reduction <maximumf>, %v, %x fastmath<nnan> : vector<4xf32> into f32
  // CHECK: vector.print %arg3 : f32 punctuation <comma>
  vector.print %x : f32 punctuation <comma>
  return
}
