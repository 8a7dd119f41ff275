// RUN: mlirc opt %s --memref-plan-arena | filecheck %s

func.func private @use(memref<100xf32>)

// The third buffer takes the place of the first. The one that is returned, and the dynamic one, stay apart.
// CHECK-LABEL: @places
// CHECK: %[[ARENA:.*]] = memref.alloc() {alignment = 64 : i64} : memref<896xi8>
// CHECK: memref.view %[[ARENA]][%c0]
// CHECK: memref.view %[[ARENA]][%c448]
// CHECK: scf.for
// CHECK: memref.view %[[ARENA]][%c0
// CHECK: memref.alloc() : memref<100xf32>
// CHECK: memref.alloc(%arg0)
// CHECK: memref.dealloc %[[ARENA]]
func.func @places(%n: index) -> memref<100xf32> {
  %a = memref.alloc() : memref<100xf32>
  %b = memref.alloc() : memref<100xf32>
  func.call @use(%a) : (memref<100xf32>) -> ()
  memref.dealloc %a : memref<100xf32>
  scf.for %i = %n to %n step %n {
    %c = memref.alloc() : memref<100xf32>
    func.call @use(%c) : (memref<100xf32>) -> ()
    memref.dealloc %c : memref<100xf32>
  }
  %kept = memref.alloc() : memref<100xf32>
  %dynamic = memref.alloc(%n) : memref<?xf32>
  memref.dealloc %dynamic : memref<?xf32>
  memref.dealloc %b : memref<100xf32>
  return %kept : memref<100xf32>
}
