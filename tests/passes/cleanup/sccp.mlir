// RUN: mlirc opt %s --sccp | filecheck %s

// CHECK-LABEL: @double
// CHECK: return %c2_i32
func.func private @double(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}

// The loop carries 1, as the path that would change it is never taken.
// CHECK-LABEL: @around_a_loop
// CHECK: return %c2_i32{{.*}}, %arg0
func.func @around_a_loop(%more: i1) -> (i32, i1) {
  %one = arith.constant 1 : i32
  cf.br ^loop(%one : i32)
^loop(%x: i32):
  %changed = arith.cmpi ne, %x, %one : i32
  %twice = call @double(%x) : (i32) -> i32
  cf.cond_br %changed, ^loop(%twice : i32), ^latch
^latch:
  cf.cond_br %more, ^loop(%x : i32), ^done
^done:
  return %twice, %more : i32, i1
}
