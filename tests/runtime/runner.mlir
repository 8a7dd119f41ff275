// RUN: mlirc run %s | filecheck %s
// The functions of mlir-runner's libraries. The random numbers are those that it gives.

func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI64(memref<*xi64>) attributes {llvm.emit_c_interface}
func.func private @printMemrefBF16(memref<*xbf16>) attributes {llvm.emit_c_interface}
func.func private @printMemrefC32(memref<*xcomplex<f32>>)
func.func private @printMemrefShapeF32(memref<*xf32>) attributes {llvm.emit_c_interface}
func.func private @printMemref1dI64(memref<?xi64>) attributes {llvm.emit_c_interface}
func.func private @verifyMemRefF32(memref<*xf32>, memref<*xf32>) -> i64 attributes {llvm.emit_c_interface}
func.func private @rtsrand(i64) -> !llvm.ptr
func.func private @rtrand(!llvm.ptr, i64) -> i64
func.func private @rtdrand(!llvm.ptr)
func.func private @shuffle(memref<?xi64>, !llvm.ptr) attributes {llvm.emit_c_interface}
func.func private @stdSortI64(i64, memref<?xi64>) attributes {llvm.emit_c_interface}
func.func private @rtclock() -> f64

memref.global "private" @cube : memref<2x2x2xf32> = dense<[[[1.0, 2.5], [3.0, 4.0]], [[5.0, 6.0], [7.0, 1.0e10]]]>
memref.global "private" @scalar : memref<bf16> = dense<0.5>
memref.global "private" @pairs : memref<2xcomplex<f32>> = dense<[(1.0, 2.0), (3.0, -4.0)]>

func.func @memrefs() {
  %cube = memref.get_global @cube : memref<2x2x2xf32>
  %any = memref.cast %cube : memref<2x2x2xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  // CHECK:      Unranked Memref base@ = 0x{{.*}} rank = 3 offset = 0 sizes = [2, 2, 2] strides = [4, 2, 1] data =
  // CHECK-NEXT: {{\[\[}}[1, 2.5],
  // CHECK-NEXT: [3, 4]],
  // CHECK-NEXT: {{\[\[}}5, 6],
  // CHECK-NEXT: [7, 1e+10]]]
  call @printMemrefShapeF32(%any) : (memref<*xf32>) -> ()
  // CHECK-NEXT: sizes = [2, 2, 2] strides = [4, 2, 1]

  %turned = memref.transpose %cube (i, j, k) -> (k, j, i) : memref<2x2x2xf32> to memref<2x2x2xf32, strided<[1, 2, 4]>>
  %copy = memref.alloca() : memref<2x2x2xf32>
  memref.copy %turned, %copy : memref<2x2x2xf32, strided<[1, 2, 4]>> to memref<2x2x2xf32>
  %other = memref.cast %copy : memref<2x2x2xf32> to memref<*xf32>
  %differences = call @verifyMemRefF32(%any, %other) : (memref<*xf32>, memref<*xf32>) -> i64
  vector.print %differences : i64
  // CHECK-NEXT: {{^}}4

  %scalar = memref.get_global @scalar : memref<bf16>
  %any_scalar = memref.cast %scalar : memref<bf16> to memref<*xbf16>
  call @printMemrefBF16(%any_scalar) : (memref<*xbf16>) -> ()
  // CHECK: [0.5]
  %pairs = memref.get_global @pairs : memref<2xcomplex<f32>>
  %any_pairs = memref.cast %pairs : memref<2xcomplex<f32>> to memref<*xcomplex<f32>>
  call @printMemrefC32(%any_pairs) : (memref<*xcomplex<f32>>) -> ()
  // CHECK: [(1,2), (3,-4)]
  return
}

func.func @shuffled(%count: index, %generator: !llvm.ptr) -> memref<?xi64> {
  %numbers = memref.alloc(%count) : memref<?xi64>
  call @shuffle(%numbers, %generator) : (memref<?xi64>, !llvm.ptr) -> ()
  call @printMemref1dI64(%numbers) : (memref<?xi64>) -> ()
  return %numbers : memref<?xi64>
}

func.func @random() {
  %seed = arith.constant 42 : i64
  %large = arith.constant 1000000000000 : i64
  %generator = call @rtsrand(%seed) : (i64) -> !llvm.ptr
  %first = call @rtrand(%generator, %seed) : (!llvm.ptr, i64) -> i64
  %second = call @rtrand(%generator, %large) : (!llvm.ptr, i64) -> i64
  vector.print %first : i64
  vector.print %second : i64
  // CHECK-NEXT: {{^}}16
  // CHECK-NEXT: 798652236636
  %5 = arith.constant 5 : index
  %6 = arith.constant 6 : index
  %odd = call @shuffled(%5, %generator) : (index, !llvm.ptr) -> memref<?xi64>
  %even = call @shuffled(%6, %generator) : (index, !llvm.ptr) -> memref<?xi64>
  // CHECK: [1, 2, 3, 0, 4]
  // CHECK: [0, 2, 4, 3, 1, 5]
  call @rtdrand(%generator) : (!llvm.ptr) -> ()
  %count = arith.constant 6 : i64
  call @stdSortI64(%count, %even) : (i64, memref<?xi64>) -> ()
  %any = memref.cast %even : memref<?xi64> to memref<*xi64>
  call @printMemrefI64(%any) : (memref<*xi64>) -> ()
  // CHECK: [0, 1, 2, 3, 4, 5]
  memref.dealloc %odd : memref<?xi64>
  memref.dealloc %even : memref<?xi64>
  return
}

func.func @main() {
  %start = call @rtclock() : () -> f64
  call @memrefs() : () -> ()
  call @random() : () -> ()
  %end = call @rtclock() : () -> f64
  %has_passed = arith.cmpf ogt, %end, %start : f64
  vector.print %has_passed : i1
  // CHECK-NEXT: {{^}}1
  return
}
