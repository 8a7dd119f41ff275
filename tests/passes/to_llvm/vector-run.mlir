// RUN: mlirc run %s | filecheck %s --match-full-lines
// RUN: mlirc run %s -O0 | filecheck %s --match-full-lines

func.func @printing() {
  %rows = arith.constant dense<[[1.5, -2.0], [0.0, 1.0e10]]> : vector<2x2xf32>
  // CHECK: ( ( 1.5, -2 ), ( 0, 1e+10 ) )
  vector.print %rows : vector<2x2xf32>
  %long = vector.step : vector<10xindex>
  // CHECK-NEXT: ( 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 )
  vector.print %long : vector<10xindex>
  %bits = vector.constant_mask [3] : vector<9xi1>
  // CHECK-NEXT: ( 1, 1, 1, 0, 0, 0, 0, 0, 0 )
  vector.print %bits : vector<9xi1>
  %half = arith.constant dense<0.5> : vector<f16>
  %narrow = arith.constant -3 : i3
  %unsigned = arith.constant dense<[255, 1]> : vector<2xui8>
  // CHECK-NEXT: text ( 0.5 ), -3( 255, 1 )
  vector.print str "text "
  vector.print %half : vector<f16> punctuation <comma>
  vector.print %narrow : i3 punctuation <no_punctuation>
  vector.print %unsigned : vector<2xui8>
  return
}

func.func @narrow_elements_have_one_layout() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %seven = arith.constant 7 : i4
  %values = arith.constant dense<[1, -2, 3, -4]> : vector<4xi4>
  %m = memref.alloca() : memref<4xi4>
  vector.store %values, %m[%c0] : memref<4xi4>, vector<4xi4>
  %third = memref.load %m[%c2] : memref<4xi4>
  // CHECK-NEXT: 3
  vector.print %third : i4
  memref.store %seven, %m[%c2] : memref<4xi4>
  %again = vector.transfer_read %m[%c2], %third : memref<4xi4>, vector<3xi4>
  // CHECK-NEXT: ( 7, -4, 3 )
  vector.print %again : vector<3xi4>
  return
}

func.func @packing_and_views() {
  %c0 = arith.constant 0 : index
  %values = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %mask = arith.constant dense<[[false, true, false], [true, false, true]]> : vector<2x3xi1>
  %m = memref.alloca() : memref<2x3xi32>
  %view = vector.type_cast %m : memref<2x3xi32> to memref<vector<2x3xi32>>
  memref.store %values, %view[] : memref<vector<2x3xi32>>
  %spread = vector.expandload %m[%c0, %c0], %mask, %values
    : memref<2x3xi32>, vector<2x3xi1>, vector<2x3xi32> into vector<2x3xi32>
  // CHECK-NEXT: ( ( 1, 1, 3 ), ( 2, 5, 3 ) )
  vector.print %spread : vector<2x3xi32>
  vector.compressstore %m[%c0, %c0], %mask, %values : memref<2x3xi32>, vector<2x3xi1>, vector<2x3xi32>
  %packed = memref.load %view[] : memref<vector<2x3xi32>>
  // CHECK-NEXT: ( ( 2, 4, 6 ), ( 4, 5, 6 ) )
  vector.print %packed : vector<2x3xi32>
  return
}

func.func @memref_of_vectors() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %values = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : vector<3x2xi32>
  %pad = arith.constant dense<9> : vector<2xi32>
  %m = memref.alloca() : memref<2xvector<2xi32>>
  vector.transfer_write %values, %m[%c0] : vector<3x2xi32>, memref<2xvector<2xi32>>
  %read = vector.transfer_read %m[%c1], %pad : memref<2xvector<2xi32>>, vector<2x2xi32>
  // CHECK-NEXT: ( ( 3, 4 ), ( 9, 9 ) )
  vector.print %read : vector<2x2xi32>
  return
}

func.func @masked_on_tensors() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %nines = arith.constant dense<9> : vector<4xi32>
  %backward = arith.constant dense<[3, 2, 1, 0]> : vector<4xi32>
  %two = vector.constant_mask [2] : vector<4xi1>
  %three = vector.constant_mask [3] : vector<4xi1>
  %all = vector.constant_mask [4] : vector<4xi1>
  %u = vector.mask %two { vector.transfer_write %nines, %t[%c0] : vector<4xi32>, tensor<4xi32> }
    : vector<4xi1> -> tensor<4xi32>
  %v = vector.mask %three { vector.transfer_read %u[%c0], %pad : tensor<4xi32>, vector<4xi32> }
    : vector<4xi1> -> vector<4xi32>
  // CHECK-NEXT: ( 9, 9, 3, -1 )
  vector.print %v : vector<4xi32>
  %w = vector.mask %three, %v {
    vector.gather %t[%c0] [%backward], %all, %nines
      : tensor<4xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  } : vector<4xi1> -> vector<4xi32>
  // CHECK-NEXT: ( 4, 3, 2, -1 )
  vector.print %w : vector<4xi32>
  return
}

func.func @main() {
  call @printing() : () -> ()
  call @narrow_elements_have_one_layout() : () -> ()
  call @packing_and_views() : () -> ()
  call @memref_of_vectors() : () -> ()
  call @masked_on_tensors() : () -> ()
  return
}
