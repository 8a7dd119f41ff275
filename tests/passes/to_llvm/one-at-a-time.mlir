// Each pass lowers its own dialect, in any order, and the casts between them cancel.
// RUN: mlirc opt --convert-cf-to-llvm --convert-func-to-llvm --finalize-memref-to-llvm --convert-math-to-llvm --convert-arith-to-llvm --convert-index-to-llvm --convert-complex-to-llvm --convert-ub-to-llvm --reconcile-unrealized-casts %s | mlirc translate --mlir-to-llvmir | filecheck %s
// RUN: mlirc opt --convert-ub-to-llvm --convert-complex-to-llvm --convert-index-to-llvm --convert-arith-to-llvm --convert-math-to-llvm --finalize-memref-to-llvm --convert-func-to-llvm --convert-cf-to-llvm --reconcile-unrealized-casts %s | mlirc translate --mlir-to-llvmir | filecheck %s
// RUN: mlirc opt --convert-to-llvm='min-alignment=64 recoverable' %s | filecheck %s --check-prefix=ROAD

// CHECK: define {{.*}}@f(ptr %{{[^,]*}}, ptr noalias %{{[^,]*}}, i64
// CHECK: add nsw i64
// CHECK: call {{.*}}@malloc
// CHECK: phi i64
// CHECK: call {{.*(fast|reassoc).*}}@llvm.exp
// CHECK: call {{.*}}@puts
// CHECK-NEXT: call {{.*}}@abort

// The address comes straight from the argument, with no descriptor in between.
// ROAD: one-at-a-time.mlir:{{[0-9]+}}:3: no luck\00
// ROAD: llvm.intr.smul.with.overflow
// ROAD: llvm.mlir.constant(63 : i64)
// ROAD: llvm.getelementptr inbounds %arg1[
// ROAD: llvm.call @mlirc_fail
func.func @f(%m: memref<?xf32> {llvm.noalias}, %n: index, %ok: i1) -> (complex<f32>, memref<?xf32>) {
  %twice = arith.addi %n, %n overflow<nsw> : index
  %half = index.floordivs %twice, %n
  %new = memref.alloc(%n) : memref<?xf32>
  cf.br ^bb1(%half : index)
^bb1(%i: index):
  cf.assert %ok, "no luck"
  %x = memref.load %m[%i] : memref<?xf32>
  %y = math.exp %x fastmath<fast> : f32
  %any = ub.poison : f32
  %z = complex.create %y, %any : complex<f32>
  return %z, %new : complex<f32>, memref<?xf32>
}
