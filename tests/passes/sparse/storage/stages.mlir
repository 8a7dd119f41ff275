// RUN: mlirc opt %s | filecheck %s --check-prefix=READ
// RUN: mlirc opt %s --sparse-tensor-codegen | mlirc opt | filecheck %s --check-prefix=TUPLES
// RUN: mlirc opt %s --sparse-tensor-codegen --sparse-tensor-storage-expansion --sparse-buffer-rewrite | filecheck %s --check-prefix=FLAT

// READ: map = (d0, d1) -> (d1 : compressed(nonunique), d0 : singleton), posWidth = 16, crdWidth = 8
#Old = #sparse_tensor.encoding<{
  dimLevelType = ["compressed-nu", "singleton"], dimOrdering = affine_map<(i, j) -> (j, i)>,
  pointerBitWidth = 16, indexBitWidth = 8
}>
!T = tensor<4x5xf32, #Old>

// READ:      sparse_tensor.positions %arg0 {level = 0 : index}
// TUPLES:    func.func @positions(%arg0: tuple<memref<2xindex>, memref<?xi16>, memref<?xi8>, memref<?xf32>>
// TUPLES:    sparse_tensor.storage_get %arg0[1]
// FLAT:      func.func @positions(%arg0: memref<2xindex>, %arg1: memref<?xi16>, %arg2: memref<?xi8>, %arg3: memref<?xf32>, %arg4: f32 {my.note})
// FLAT:      return %arg1
func.func @positions(%t: !T, %x: f32 {my.note}) -> memref<?xi16> {
  %level = arith.constant 0 : index
  %positions = sparse_tensor.pointers %t, %level : !T to memref<?xi16>
  return %positions : memref<?xi16>
}

// TUPLES-LABEL: func.func @insert
// TUPLES:       sparse_tensor.storage_set
// FLAT-LABEL:   func.func @insert
// FLAT-NOT:     {{tuple|sparse_tensor}}
// FLAT:         call @positions
func.func @insert(%x: f32, %i: index) -> memref<?xi16> {
  %empty = tensor.empty() : !T
  %one = tensor.insert %x into %empty[%i, %i] : !T
  %done = sparse_tensor.load %one hasInserts : !T
  %positions = call @positions(%done, %x) : (!T, f32) -> memref<?xi16>
  return %positions : memref<?xi16>
}

// READ:       sparse_tensor.sort insertion_sort_stable %arg0, %arg1 jointly %arg2, %arg2 {ny = 1 : index, perm_map = #map}
// FLAT-LABEL: func.func @sort
// FLAT:       call @mlirc_sort_coo
func.func @sort(%n: index, %xy: memref<?xindex>, %y: memref<?xf32>) {
  sparse_tensor.sort_coo stable %n, %xy jointly %y, %y {nx = 2 : index, ny = 1 : index}
    : memref<?xindex> jointly memref<?xf32>, memref<?xf32>
  return
}
