// RUN: mlirc opt %s --verify-roundtrip | filecheck %s --check-prefix=SYNTAX
// RUN: mlirc opt %s --lower-krnl --canonicalize --cse | filecheck %s --check-prefix=LOOPS
// RUN: mlirc run %s | filecheck %s

// SYNTAX-LABEL: @unscheduled
// SYNTAX: krnl.iterate(%1#0, %1#1) with (%0#0 -> %arg2 = 1 to %arg1, %0#1 -> %arg3 = 0 to min #map(%arg1)) {
// LOOPS-LABEL: @unscheduled
// LOOPS-NOT: krnl
// LOOPS: affine.for
func.func @unscheduled(%m: memref<5x11xi32>, %n: index) {
  %loops:2 = krnl.define_loops 2
  %order:2 = krnl.optimize_loops {
    krnl.return_loops %loops#1, %loops#0
  } : () -> (!krnl.loop, !krnl.loop)
  krnl.iterate(%order#0, %order#1) with (%loops#0 -> %i = 1 to %n, %loops#1 -> %j = 0 to min affine_map<(d) -> (d * 3, 11)>(%n)) {
    %sum = arith.addi %i, %j : index
    %value = arith.index_cast %sum : index to i32
    memref.store %value, %m[%i, %j] : memref<5x11xi32>
  }
  return
}

// The sums stay in vectors across the inner loop, and the last vector of a row is masked.
// LOOPS-LABEL: func.func private @row_sums.task
// LOOPS: scf.for {{.*}} iter_args({{.*}}) -> (vector<4xi32>, vector<4xi32>)
// LOOPS: vector.maskedload
// LOOPS: vector.reduction <add>
// LOOPS-LABEL: func.func @row_sums(
// LOOPS: krnl.parallel_call @row_sums.task
func.func @row_sums(%m: memref<5x11xi32>, %sums: memref<5xi32>) {
  %one = arith.constant 1 : index
  %i, %j = krnl.define_loops 2
  %order:5 = krnl.optimize_loops {
    %task, %rows = krnl.block %i 4
    %pairs, %row = krnl.block %rows 2
    %vectors, %lane = krnl.block %j 4
    krnl.parallel(%task) grain %one
    krnl.unroll %row
    krnl.vectorize %lane 4
    krnl.return_loops %task, %pairs, %vectors, %row, %lane
  } : () -> (!krnl.loop, !krnl.loop, !krnl.loop, !krnl.loop, !krnl.loop)
  krnl.iterate(%order#0, %order#1, %order#2, %order#3, %order#4) with (%i -> %r = 0 to 5, %j -> %c = 0 to 11) {
    %x = memref.load %m[%r, %c] : memref<5x11xi32>
    %old = memref.load %sums[%r] : memref<5xi32>
    %new = arith.addi %old, %x : i32
    memref.store %new, %sums[%r] : memref<5xi32>
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %start = arith.constant 0 : index
  %n = arith.constant 5 : index
  %bytes = arith.constant 20 : i64
  %m = memref.alloca() : memref<5x11xi32>
  %sums = memref.alloca() : memref<5xi32>
  %copy = memref.alloca() : memref<5xi32>
  linalg.fill ins(%zero : i32) outs(%m : memref<5x11xi32>)
  linalg.fill ins(%zero : i32) outs(%sums : memref<5xi32>)
  call @unscheduled(%m, %n) : (memref<5x11xi32>, index) -> ()
  call @row_sums(%m, %sums) : (memref<5x11xi32>, memref<5xi32>) -> ()
  "krnl.memcpy"(%copy, %sums, %bytes) : (memref<5xi32>, memref<5xi32>, i64) -> ()
  // CHECK: ( 0, 66, 77, 88, 99 )
  %all = vector.load %copy[%start] : memref<5xi32>, vector<5xi32>
  vector.print %all : vector<5xi32>
  return
}
