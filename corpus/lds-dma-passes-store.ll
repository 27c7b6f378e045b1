; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -verify-machineinstrs -o /dev/null %s
; Wrong code: a load into LDS rises above a store to what may be its source. Its memory operands do
; not say that it reads global memory, which misleads the alias analyses of a full compile.
; Kind: wrong-code
; Fails on: 22
; Passes on: embedded
define void @f(ptr addrspace(1) %to, ptr addrspace(1) %from, ptr addrspace(3) inreg %lds, float %x) {
  %quotient = fdiv float 1.0, %x
  store float %quotient, ptr addrspace(1) %to
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  ret void
}
