// RUN: mlirc opt --verify-roundtrip %s > /dev/null
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt --mlir-print-op-generic %s | %upstream/mlir-opt) <(%upstream/mlir-opt %s)

#domain = #llvm.alias_scope_domain<id = "domain", description = "arguments">
#scope = #llvm.alias_scope<id = "scope", domain = #domain>
#group = #llvm.access_group<id = distinct[0]<>>
#root = #llvm.tbaa_root<id = "C">
#int = #llvm.tbaa_type_desc<id = "int", members = {<#root, 0>}>
#record = #llvm.tbaa_type_desc<id = "record", members = {<#int, 0>, <#int, 4>}>
#tag = #llvm.tbaa_tag<base_type = #record, access_type = #int, offset = 4, constant = true>
#loop = #llvm.loop_annotation<mustProgress = true, unroll = <disable = true>, vectorize = <disable = false, width = 8 : i32>, parallelAccesses = #group>

llvm.comdat @rules {
  llvm.comdat_selector @once any
}
llvm.mlir.global linkonce_odr @shared(1 : i32) comdat(@rules::@once) : i32
llvm.mlir.alias private unnamed_addr @second_byte {dso_local} : i8 {
  %0 = llvm.mlir.addressof @shared : !llvm.ptr
  %1 = llvm.getelementptr %0[1] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return %1 : !llvm.ptr
}
llvm.mlir.ifunc weak hidden @chosen : !llvm.func<void ()>, !llvm.ptr @choose
llvm.mlir.global_ctors ctors = [@start], priorities = [5 : i32], data = [#llvm.zero]
llvm.mlir.global_dtors dtors = [@start], priorities = [0 : i32], data = [@shared]
llvm.linker_options ["-l", "m"]
llvm.module_flags [#llvm.mlir.module_flag<error, "wchar_size", 4 : i32>]

llvm.func @personality(...) -> i32
llvm.func @start() vscale_range(1, 16) attributes {frame_pointer = #llvm.framePointerKind<"non-leaf">, no_nans_fp_math = true, target_cpu = "x86-64", target_features = #llvm.target_features<["+avx", "-sse4a"]>, uwtable_kind = #llvm.uwtableKind<async>} {
  llvm.return
}
llvm.func @choose() -> !llvm.ptr {
  %0 = llvm.dso_local_equivalent @start : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}

llvm.func @hints(%p: !llvm.ptr, %c: i1, %f: f32) {
  llvm.intr.experimental.noalias.scope.decl #scope
  llvm.intr.assume %c : i1
  %true = llvm.mlir.constant(true) : i1
  llvm.intr.assume %true ["nonnull"(%p : !llvm.ptr)] : i1
  llvm.call @chosen() : () -> ()
  llvm.br ^bb1
^bb1:
  %0 = llvm.load %p {access_groups = [#group], alias_scopes = [#scope], tbaa = [#tag]} : !llvm.ptr -> i32
  llvm.fence syncscope("singlethread") seq_cst
  %1 = llvm.va_arg %p : (!llvm.ptr) -> i32
  %2 = llvm.inline_asm has_side_effects asm_dialect = intel operand_attrs = [{elementtype = i32}] "mov $0, $1", "=r,*m" %p : (!llvm.ptr) -> i32
  llvm.inline_asm "nop", "" : () -> ()
  %3 = llvm.call_intrinsic "llvm.canonicalize"(%f) {fastmathFlags = #llvm.fastmath<nsz>} : (f32) -> f32
  llvm.cond_br %c, ^bb1, ^bb2 {loop_annotation = #loop}
^bb2:
  llvm.return
}

llvm.func @exceptions(%p: !llvm.ptr) -> i32 attributes {personality = @personality} {
  %null = llvm.mlir.zero : !llvm.ptr
  %none = llvm.mlir.zero : !llvm.array<0 x ptr>
  %0 = llvm.invoke %p(%p) to ^bb1 unwind ^bb2(%p : !llvm.ptr) : !llvm.ptr, (!llvm.ptr) -> i32
^bb1:
  llvm.return %0 : i32
^bb2(%q: !llvm.ptr):
  %1 = llvm.landingpad cleanup (catch %null : !llvm.ptr) (filter %none : !llvm.array<0 x ptr>) : !llvm.struct<(ptr, i32)>
  llvm.resume %1 : !llvm.struct<(ptr, i32)>
}

llvm.func @computed(%i: i32) -> i32 {
  %0 = llvm.blockaddress <function = @computed, tag = <id = 1>> : !llvm.ptr
  llvm.indirectbr %0 : !llvm.ptr, [^bb1(%i : i32)]
^bb1(%x: i32):
  llvm.blocktag <id = 1>
  llvm.return %x : i32
}
