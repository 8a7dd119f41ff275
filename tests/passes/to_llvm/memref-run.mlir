// RUN: mlirc run %s | filecheck %s
// RUN: mlirc opt --lower-all-llvm --print-syntax=onnf %s | mlirc run - | filecheck %s
// RUN: mlirc opt --lower-all-llvm %s | %upstream/mlir-translate --mlir-to-llvmir > /dev/null
// RUN: mlirc opt --lower-all-llvm --print-syntax=onnf %s | mlirc opt | %upstream/mlir-translate --mlir-to-llvmir > /dev/null
// RUN: mlirc opt --print-syntax=onnf %s | mlirc opt --lower-all-llvm | mlirc run - | filecheck %s
// RUN: mlirc opt --expand-strided-metadata --lower-all-llvm %s | mlirc run - | filecheck %s

memref.global "private" constant @table : memref<3x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]>
memref.global "private" @counter : memref<i32> = dense<5>
memref.global "private" @scratch : memref<2xindex>
memref.global "private" constant @z : memref<complex<f32>> = dense<(0.5, -2.5)>
memref.global @unused : memref<2xf32> = uninitialized

!matrix = memref<?x?xi32, strided<[?, ?], offset: ?>>
!row = memref<?xi32, strided<[?], offset: ?>>

func.func @show_row(%m: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : !row
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %m[%i] : !row
    vector.print %x : i32 punctuation <comma>
  }
  vector.print punctuation <newline>
  return
}

func.func @show(%m: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : !matrix
  %columns = memref.dim %m, %c1 : !matrix
  scf.for %i = %c0 to %rows step %c1 {
    %row = memref.subview %m[%i, 0] [1, %columns] [1, 1] : !matrix to !row
    func.call @show_row(%row) : (!row) -> ()
  }
  return
}

func.func @views(%m: !matrix, %two: index, %one: index) {
  // CHECK: 5, 7,
  // CHECK-NEXT: 9, 11,
  %part = memref.subview %m[%one, 1] [%two, %two] [1, %two] : !matrix to !matrix
  call @show(%part) : (!matrix) -> ()
  // CHECK-NEXT: 5, 9,
  // CHECK-NEXT: 7, 11,
  %turned = memref.transpose %part (i, j) -> (j, i) : !matrix to !matrix
  call @show(%turned) : (!matrix) -> ()

  // A column whose width is 1 only at run time has the stride of the rows.
  // CHECK-NEXT: 6, 10,
  %column = memref.subview %m[1, 2] [%two, %one] [1, 1] : !matrix to !matrix
  %flat = memref.collapse_shape %column [[0, 1]] : !matrix into !row
  call @show_row(%flat) : (!row) -> ()
  // CHECK-NEXT: 6, 10,
  %wide = memref.expand_shape %flat [[0, 1]] output_shape [%one, %two] : !row into !matrix
  call @show(%wide) : (!matrix) -> ()

  // CHECK-NEXT: 5, 9,
  // CHECK-NEXT: 7, 11,
  %dense = memref.alloc(%two, %two) {alignment = 256} : memref<?x?xi32>
  memref.copy %turned, %dense : !matrix to memref<?x?xi32>
  %again = memref.alloca() : memref<2x2xi32>
  memref.copy %dense, %again : memref<?x?xi32> to memref<2x2xi32>
  %any = memref.cast %again : memref<2x2xi32> to !matrix
  call @show(%any) : (!matrix) -> ()
  // CHECK-NEXT: {{^}}0{{$}}
  %address = memref.extract_aligned_pointer_as_index %dense : memref<?x?xi32> -> index
  %c256 = arith.constant 256 : index
  %excess = arith.remui %address, %c256 : index
  vector.print %excess : index
  memref.dealloc %dense : memref<?x?xi32>

  // CHECK-NEXT: {{^}}5{{$}}
  // CHECK-NEXT: {{^}}8{{$}}
  %tall = memref.subview %m[1, 1] [1, 2] [2, 1] : !matrix to memref<1x2xi32, strided<[?, ?], offset: ?>>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %tall
    : memref<1x2xi32, strided<[?, ?], offset: ?>> -> memref<i32>, index, index, index, index, index
  vector.print %offset : index
  vector.print %strides#0 : index
  // CHECK-NEXT: {{^}}4{{$}}
  %size = memref.dim %m, %one : !matrix
  vector.print %size : index
  return
}

func.func @ranks(%m: memref<3x4xi32>, %two: index, %one: index) {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %shape = memref.alloca(%two) : memref<?xindex>
  memref.store %two, %shape[%c0] : memref<?xindex>
  memref.store %c6, %shape[%one] : memref<?xindex>
  %unranked = memref.reshape %m(%shape) : (memref<3x4xi32>, memref<?xindex>) -> memref<*xi32>
  // CHECK-NEXT: {{^}}2{{$}}
  // CHECK-NEXT: {{^}}6{{$}}
  %rank = memref.rank %unranked : memref<*xi32>
  %size = memref.dim %unranked, %one : memref<*xi32>
  vector.print %rank : index
  vector.print %size : index
  // CHECK-NEXT: 0, 1, 2, 3, 4, 5,
  // CHECK-NEXT: 6, 7, 8, 9, 10, 11,
  %ranked = memref.cast %unranked : memref<*xi32> to !matrix
  call @show(%ranked) : (!matrix) -> ()
  // CHECK-NEXT: 1, 6,
  %diagonal = memref.reinterpret_cast %unranked to offset: [%one], sizes: [%two], strides: [5]
    : memref<*xi32> to memref<?xi32, strided<[5], offset: ?>>
  %row = memref.cast %diagonal : memref<?xi32, strided<[5], offset: ?>> to !row
  call @show_row(%row) : (!row) -> ()
  return
}

func.func @memory(%two: index, %one: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %three = arith.constant 3 : i32
  %counter = memref.get_global @counter : memref<i32>
  // CHECK-NEXT: {{^}}5{{$}}
  // CHECK-NEXT: {{^}}24{{$}}
  // CHECK-NEXT: {{^}}21{{$}}
  %first = memref.atomic_rmw addi %three, %counter[] : (i32, memref<i32>) -> i32
  %second = memref.atomic_rmw muli %three, %counter[] : (i32, memref<i32>) -> i32
  %third = memref.generic_atomic_rmw %counter[] : memref<i32> {
  ^bb0(%old: i32):
    %new = arith.subi %old, %three : i32
    memref.atomic_yield %new : i32
  }
  %last = memref.load %counter[] : memref<i32>
  vector.print %first : i32
  vector.print %third : i32
  vector.print %last : i32

  %bytes = memref.alloc() : memref<12xi8>
  %words = memref.view %bytes[%c4][%two] : memref<12xi8> to memref<?xi32>
  memref.store %three, %words[%one] : memref<?xi32>
  %c8 = arith.constant 8 : index
  %grown = memref.realloc %bytes : memref<12xi8> to memref<4096xi8>
  %sure = memref.assume_alignment %grown, 8 : memref<4096xi8>
  %far = memref.memory_space_cast %sure : memref<4096xi8> to memref<4096xi8, 1>
  memref.prefetch %grown[%c8], read, locality<3>, data : memref<4096xi8>
  // CHECK-NEXT: {{^}}3{{$}}
  %byte = memref.load %far[%c8] : memref<4096xi8, 1>
  vector.print %byte : i8
  memref.dealloc %grown : memref<4096xi8>

  // Without its scope, this loop would take 4 GB of stack.
  %count = arith.constant 100000 : index
  %scratch = memref.get_global @scratch : memref<2xindex>
  scf.for %i = %c0 to %count step %one {
    %kept = memref.alloca_scope -> index {
      %big = memref.alloca(%two) : memref<?x2500xindex>
      scf.for %j = %c0 to %two step %one {
        memref.store %i, %big[%j, %c4] : memref<?x2500xindex>
      }
      %x = memref.load %big[%one, %c4] : memref<?x2500xindex>
      memref.alloca_scope.return %x : index
    }
    memref.store %kept, %scratch[%one] : memref<2xindex>
  }
  // CHECK-NEXT: 99999
  %kept = memref.load %scratch[%one] : memref<2xindex>
  vector.print %kept : index

  // CHECK-NEXT: -2.5
  %pair = memref.get_global @z : memref<complex<f32>>
  %z = memref.load %pair[] : memref<complex<f32>>
  %imaginary = complex.im %z : complex<f32>
  vector.print %imaginary : f32
  return
}

func.func @main() {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %table = memref.get_global @table : memref<3x4xi32>
  %m = memref.cast %table : memref<3x4xi32> to !matrix
  call @views(%m, %two, %one) : (!matrix, index, index) -> ()
  call @ranks(%table, %two, %one) : (memref<3x4xi32>, index, index) -> ()
  call @memory(%two, %one) : (index, index) -> ()
  return
}
