// RUN: mlirc opt %s --verify-roundtrip | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic) <(%upstream/mlir-opt %s --mlir-print-op-generic)

// CHECK: #sparse = #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : dense, d1 : compressed), posWidth = 32 }>
#rows = #sparse_tensor.encoding<{ posWidth = 32, map = (i, j) -> (i : dense, j : compressed) }>
#pairs = #sparse_tensor.encoding<{ map = (i, j) -> (i : compressed(nonordered, nonunique), j : singleton) }>
#blocks = #sparse_tensor.encoding<{
  map = {a, b, c} (i = a, j = b * 4 + c) -> (a = i : dense, b = j floordiv 4 : dense, c = j mod 4 : structured[2, 4]),
  explicitVal = 1.0 : f32, implicitVal = 0.0 : f32
}>
#window = #sparse_tensor.encoding<{ map = (i : #sparse_tensor<slice(1, ?, 2)>, j) -> (i : dense, j : compressed) }>
!rows = tensor<6x8xf32, #rows>
!pairs = tensor<6x8xf32, #pairs>
!space = !sparse_tensor.iter_space<#pairs, lvls = 0 to 2>

func.func @storage(%r: !rows, %p: !pairs, %w: tensor<?x8xf32, #window>, %n: index, %x: f32,
                   %positions: tensor<2xindex>, %coordinates: tensor<3x2xindex>, %values: tensor<3xf32>) {
  %0 = sparse_tensor.convert %r : !rows to tensor<?x8xf32, #blocks>
  %1 = sparse_tensor.positions %r {level = 1 : index} : !rows to memref<?xi32>
  %2 = sparse_tensor.coordinates %p {level = 1 : index} : !pairs to memref<?xindex, strided<[?], offset: ?>>
  %3 = sparse_tensor.coordinates_buffer %p : !pairs to memref<?xindex>
  %4 = sparse_tensor.values %p : !pairs to memref<?xf32>
  %5 = sparse_tensor.assemble (%positions, %coordinates), %values
      : (tensor<2xindex>, tensor<3x2xindex>), tensor<3xf32> to !pairs
  // CHECK: %ret_levels:2, %ret_values, %lvl_lens:2, %val_len = sparse_tensor.disassemble
  %6:6 = sparse_tensor.disassemble %5 : !pairs out_lvls(%positions, %coordinates : tensor<2xindex>, tensor<3x2xindex>)
      out_vals(%values : tensor<3xf32>) -> (tensor<2xindex>, tensor<3x2xindex>), tensor<3xf32>, (index, i32), index
  %7 = sparse_tensor.slice.stride %w at 0 : tensor<?x8xf32, #window>
  %8 = sparse_tensor.storage_specifier.init : !sparse_tensor.storage_specifier<#pairs>
  %9 = sparse_tensor.storage_specifier.set %8 val_mem_sz with %n : !sparse_tensor.storage_specifier<#pairs>
  %10 = sparse_tensor.storage_specifier.get %9 lvl_sz at 1 : !sparse_tensor.storage_specifier<#pairs>
  %11:3 = sparse_tensor.crd_translate dim_to_lvl [%n, %n] as #blocks : index, index, index
  %12:2 = sparse_tensor.push_back inbounds %n, %4, %x, %n : index, memref<?xf32>, f32, index
  %13:4 = sparse_tensor.expand %r : !rows to memref<?xf32>, memref<?xi1>, memref<?xindex>
  %14 = sparse_tensor.compress %13#0, %13#1, %13#2, %13#3 into %r[%n] : memref<?xf32>, memref<?xi1>, memref<?xindex>, !rows
  %15 = sparse_tensor.load %14 hasInserts : !rows
  %16 = sparse_tensor.reorder_coo heap_sort %p : !pairs to !pairs
  sparse_tensor.sort quick_sort %n, %3 jointly %4 {perm_map = affine_map<(i, j) -> (j, i)>} : memref<?xindex> jointly memref<?xf32>
  return
}

func.func @iteration(%p: !pairs, %x: f32) {
  %0 = sparse_tensor.binary %x, %x : f32, f32 to f32 overlap = {
  ^bb0(%a: f32, %b: f32):
    sparse_tensor.yield %b : f32
  } left = identity right = {}
  %1 = sparse_tensor.foreach in %p init(%x) : !pairs, f32 -> f32 do {
  ^bb0(%i: index, %j: index, %value: f32, %total: f32):
    sparse_tensor.yield %value : f32
  }
  %space = sparse_tensor.extract_iteration_space %p lvls = 0 to 2 : !pairs -> !space
  // CHECK: sparse_tensor.iterate %arg4 in %2 at(_, %arg3) iter_args(%arg2 = %arg1)
  %2 = sparse_tensor.iterate %it in %space at(_, %j) iter_args(%last = %x) : !space -> f32 {
    %value = sparse_tensor.extract_value %p at %it : !pairs, !sparse_tensor.iterator<#pairs, lvls = 0 to 2>
    sparse_tensor.yield %value : f32
  }
  %3 = sparse_tensor.coiterate (%space, %space) at(%i, _) iter_args(%last = %x) : (!space, !space) -> f32
  case _, %right { sparse_tensor.yield %last : f32 }
  case %left, %right { sparse_tensor.yield %x : f32 }
  return
}
