// RUN: mlirc opt %s --inline | filecheck %s

// CHECK-NOT: @square
func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}

func.func private @kept(%x: i32) -> i32 attributes {no_inline} {
  return %x : i32
}

func.func private @forever(%x: i32) -> i32 {
  %0 = call @forever(%x) : (i32) -> i32
  return %0 : i32
}

func.func private @on_stack(%x: i32) {
  %0 = memref.alloca() : memref<i32>
  memref.store %x, %0[] : memref<i32>
  return
}

// CHECK-LABEL: @caller
// CHECK: call @kept(%c81_i32)
// CHECK: call @forever
// CHECK: scf.for
// CHECK-NEXT: call @on_stack
func.func @caller(%n: index) {
  %three = arith.constant 3 : i32
  %f = func.constant @square : (i32) -> i32
  %0 = call @square(%three) : (i32) -> i32
  %1 = call_indirect %f(%0) : (i32) -> i32
  %2 = call @kept(%1) : (i32) -> i32
  %3 = call @forever(%2) : (i32) -> i32
  %c0 = arith.constant 0 : index
  scf.for %i = %c0 to %n step %n {
    func.call @on_stack(%3) : (i32) -> ()
  }
  return
}
