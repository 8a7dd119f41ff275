// RUN: mlirc opt %s --symbol-dce | filecheck %s

// CHECK-NOT: @dead
memref.global "private" @dead_global : memref<f32>
func.func private @dead_cycle() {
  %0 = memref.get_global @dead_global : memref<f32>
  call @dead_cycle() : () -> ()
  return
}

// CHECK: module @inner
// CHECK-NEXT: @named_from_outside
// CHECK-NOT: @dead
module @inner attributes {sym_visibility = "private"} {
  func.func nested @named_from_outside()
  func.func @dead_in_private_module() { return }
}

// CHECK: func.func private @called
func.func private @called()
func.func @public() attributes {my.uses = [@inner::@named_from_outside]} {
  call @called() : () -> ()
  return
}
