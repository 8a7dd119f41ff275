// RUN: mlirc opt --verify-roundtrip %s > /dev/null
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt --mlir-print-op-generic %s | %upstream/mlir-opt) <(%upstream/mlir-opt %s)

!pair = !llvm.struct<"pair", (i32, array<2 x f64>)>

llvm.mlir.global internal constant @text("a\0A\00\\\22\FF") {alignment = 4 : i64}
llvm.mlir.global private thread_local unnamed_addr @counter(-1 : i32) : i32
llvm.mlir.global external hidden @elsewhere() {addr_space = 3 : i32} : !llvm.struct<"unknown", opaque>
llvm.mlir.global internal @uninitialized() {section = ".mine"} : !llvm.struct<packed (i8, i64)>
llvm.mlir.global common @zero(0.0 : f32) : f32
llvm.mlir.global constant @grid(dense<[[1, 2], [3, 4]]> : tensor<2x2xi16>) : !llvm.array<2 x array<2 x i16>>
llvm.mlir.global constant @roots(dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>) : !llvm.array<2 x struct<(f32, f32)>>
llvm.mlir.global constant @few(sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>) : !llvm.array<2 x vector<2xi32>>
llvm.mlir.global constant @wide(dense<[1.5, -0.0]> : vector<2xf128>) : vector<2xf128>
llvm.mlir.global constant @extended(1.1 : f80) : f80
llvm.mlir.global constant @brain(dense<[1.5, 0x7FC1]> : vector<2xbf16>) : vector<2xbf16>
llvm.mlir.global constant @signalling(0x7F800001 : f32) : f32
llvm.mlir.global constant @tiny(1.0 : f8E4M3FN) : i8
llvm.mlir.global constant @rows([[1 : i8, #llvm.zero], #llvm.zero]) : !llvm.array<2 x struct<(i8, ptr)>>
llvm.mlir.global internal @built() : !llvm.struct<(ptr, array<2 x i64>)> {
  %0 = llvm.mlir.undef : !llvm.struct<(ptr, array<2 x i64>)>
  %1 = llvm.mlir.addressof @text : !llvm.ptr
  %2 = llvm.bitcast %1 : !llvm.ptr to !llvm.ptr
  %3 = llvm.insertvalue %2, %0[0] : !llvm.struct<(ptr, array<2 x i64>)>
  %4 = llvm.mlir.constant(-3 : i32) : i32
  %5 = llvm.zext %4 : i32 to i64
  %6 = llvm.mul %5, %5 : i64
  %7 = llvm.insertvalue %6, %3[1, 1] : !llvm.struct<(ptr, array<2 x i64>)>
  %8 = llvm.ptrtoint %1 : !llvm.ptr to i64
  %9 = llvm.insertvalue %8, %7[1, 0] : !llvm.struct<(ptr, array<2 x i64>)>
  llvm.return %9 : !llvm.struct<(ptr, array<2 x i64>)>
}

llvm.func @printf(!llvm.ptr {llvm.nocapture, llvm.readonly}, ...) -> (i32 {llvm.noundef})
llvm.func extern_weak coldcc @maybe(i8 {llvm.range = #llvm.constant_range<i8, -1, 5>, llvm.signext}, !llvm.ptr {llvm.align = 8 : i64, llvm.byval = !pair})

llvm.func internal fastcc @arithmetic(%i: i32, %f: f32, %v: vector<4xi64>, %p: !llvm.ptr) attributes {no_inline, passthrough = ["cold", ["key", "value"]]} {
  %0 = llvm.add %i, %i overflow<nuw, nsw> : i32
  %1 = llvm.sub %v, %v : vector<4xi64>
  %2 = llvm.sdiv exact %i, %0 : i32
  %3 = llvm.or disjoint %i, %2 : i32
  %4 = llvm.urem %i, %3 : i32
  %5 = llvm.fmul %f, %f {fastmathFlags = #llvm.fastmath<fast>} : f32
  %6 = llvm.fneg %5 {fastmathFlags = #llvm.fastmath<reassoc, nsz>} : f32
  %7 = llvm.icmp "ule" %v, %1 : vector<4xi64>
  %8 = llvm.fcmp "_false" %f, %6 {fastmathFlags = #llvm.fastmath<nnan>} : f32
  %9 = llvm.select %7, %v, %1 {fastmathFlags = #llvm.fastmath<nnan>} : vector<4xi1>, vector<4xi64>
  %10 = llvm.trunc %i overflow<nsw> : i32 to i8
  %11 = llvm.zext nneg %i : i32 to i64
  %12 = llvm.uitofp nneg %i : i32 to f16
  %13 = llvm.bitcast %v : vector<4xi64> to vector<8xf32>
  %14 = llvm.addrspacecast %p : !llvm.ptr to !llvm.ptr<1>
  %15 = llvm.inttoptr %11 : i64 to !llvm.ptr
  %16 = llvm.freeze %i : i32
  %17 = llvm.extractelement %v[%i : i32] : vector<4xi64>
  %18 = llvm.insertelement %17, %v[%11 : i64] : vector<4xi64>
  %19 = llvm.shufflevector %v, %18 [7, -1, 0] : vector<4xi64>
  llvm.return
}

llvm.func @memory(%p: !llvm.ptr {llvm.noalias}, %i: i64, %s: !pair, %f: f32) -> f64 {
  %0 = llvm.alloca %i x !pair {alignment = 64 : i64} : (i64) -> !llvm.ptr
  %1 = llvm.getelementptr inbounds|nuw %0[%i, 1, %i] : (!llvm.ptr, i64, i64) -> !llvm.ptr, !pair
  %2 = llvm.load volatile %1 {alignment = 8 : i64, nontemporal} : !llvm.ptr -> f64
  %3 = llvm.load %p atomic syncscope("singlethread") acquire invariant {alignment = 8 : i64} : !llvm.ptr -> i64
  %4 = llvm.load %p dereferenceable<bytes = 8, mayBeNull = true> : !llvm.ptr -> !llvm.ptr
  llvm.store %3, %p atomic release {alignment = 8 : i64} : i64, !llvm.ptr
  %5 = llvm.insertvalue %2, %s[1, 0] : !pair
  llvm.store volatile %5, %0 invariant_group : !pair, !llvm.ptr
  %6 = llvm.atomicrmw volatile _xor %p, %i seq_cst : !llvm.ptr, i64
  %7 = llvm.atomicrmw fmax %p, %f syncscope("singlethread") monotonic {alignment = 16 : i64} : !llvm.ptr, f32
  %8 = llvm.cmpxchg weak %p, %i, %3 acq_rel acquire : !llvm.ptr, i64
  %9 = llvm.extractvalue %5[1, 1] : !pair
  llvm.return %9 : f64
}

llvm.func @control(%c: i1, %i: i32, %p: !llvm.ptr, %b: i8) -> i32 {
  %0 = llvm.call @printf(%p, %i) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  %1 = llvm.call fastcc tail %p(%i) {no_unwind} : !llvm.ptr, (i32 {llvm.noundef}) -> (i32 {llvm.zeroext})
  llvm.call coldcc @maybe(%b, %p) ["one"(%i : i32), "none"()] : (i8, !llvm.ptr) -> ()
  llvm.cond_br %c weights([9, 1]), ^bb1(%0 : i32), ^bb2
^bb1(%x: i32):
  llvm.switch %x : i32, ^bb3(%i : i32) [
    -1: ^bb2,
    7: ^bb1(%1 : i32)
  ] {branch_weights = array<i32: 1, 2, 3>}
^bb2:
  llvm.unreachable
^bb3(%y: i32):
  llvm.return %y : i32
}

llvm.func @types(vector<[4]xf32>, vector<2x!llvm.ptr<2>>, !llvm.target<"spirv.Image", i32, 1, 2>, !llvm.ppc_fp128, !llvm.struct<()>)
