// RUN: mlirc opt %s --canonicalize --mlir-print-local-scope | filecheck %s

// CHECK-LABEL: @short_loops
// CHECK-NEXT: %0 = arith.addf %arg0, %arg0
// CHECK-NEXT: return %0
func.func @short_loops(%x: f32, %n: index) -> f32 {
  %0 = scf.for %i = %n to %n step %n iter_args(%a = %x) -> f32 {
    %product = arith.mulf %a, %a : f32
    scf.yield %product : f32
  }
  %1 = affine.for %i = 3 to 5 step 2 iter_args(%a = %0) -> f32 {
    %sum = arith.addf %a, %a : f32
    affine.yield %sum : f32
  }
  return %1 : f32
}

// CHECK-LABEL: @needless_carried_values
// CHECK: %0 = scf.for {{.*}} iter_args(%arg3 = %arg0) -> (f32) {
// CHECK-NEXT: arith.addf %arg3, %arg0
// CHECK-NEXT: scf.yield
func.func @needless_carried_values(%x: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %0:3 = scf.for %i = %c0 to %n step %n iter_args(%same = %x, %unused = %x, %sum = %x) -> (f32, f32, f32) {
    %1 = arith.mulf %unused, %sum : f32
    %2 = arith.addf %sum, %same : f32
    scf.yield %same, %1, %2 : f32, f32, f32
  }
  return %0#2 : f32
}

// CHECK-LABEL: @choices
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: %1 = arith.select %arg0, %arg2, %0
// CHECK-NEXT: return %1
func.func @choices(%c: i1, %x: f32, %y: f32) -> f32 {
  %true = arith.constant true
  cf.assert %true, "never"
  %0 = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %y : f32 }
  cf.cond_br %true, ^live, ^join(%x : f32)
^live:
  cf.cond_br %c, ^empty, ^join(%0 : f32)
^empty:
  cf.br ^join(%y : f32)
^join(%r: f32):
  return %r : f32
}

// CHECK-LABEL: @composed_maps
// CHECK-NEXT: affine.for %arg2 = 0 to 8 {
// CHECK-NEXT: affine.store %arg1, %arg0[%arg2 * 3 + 10]
func.func @composed_maps(%m: memref<?xf32>, %x: f32) {
  %c4 = arith.constant 4 : index
  affine.for %i = 0 to min affine_map<()[n] -> (2 * n, 9)>()[%c4] {
    %0 = affine.apply affine_map<(i)[n] -> (i + n + 1)>(%i)[%c4]
    affine.store %x, %m[%0 * 2 + %i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @endless_jumps
// CHECK: cf.br
func.func @endless_jumps() {
  cf.br ^one
^one:
  cf.br ^other
^other:
  cf.br ^one
}

// CHECK-LABEL: @dead_loop
// CHECK-NEXT: return
func.func @dead_loop(%m: memref<i32>, %x: i32) {
  %false = arith.constant false
  %one = arith.constant 1 : i32
  cf.cond_br %false, ^loop(%x : i32), ^done
^loop(%i: i32):
  %next = arith.addi %i, %one : i32
  memref.store %next, %m[] : memref<i32>
  cf.br ^latch
^latch:
  cf.br ^loop(%next : i32)
^done:
  return
}
