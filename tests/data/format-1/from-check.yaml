# Findings that gcnfuzz lists but does not fail on, for as long as each one's MIR still fails.
format: 1
findings:
- name: 'wrong-code: memory order of barrier and load [needs exports]'
  kind: wrong-code
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -run-pass=machine-scheduler -verify-machineinstrs -o - %s | FileCheck %s

    # wrong-code: `%2:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec` and `ATOMIC_FENCE 4, 1` changed places, but ATOMIC_FENCE has side effects

    # CHECK-LABEL: name: f
    # CHECK: ATOMIC_FENCE 4, 1
    # CHECK: ={{.*}} GLOBAL_LOAD_DWORD {{.*}}, 0, 0

    ---
    name: f
    tracksRegLiveness: true
    body: |
      bb.0:
        liveins: $vgpr0, $vgpr2_vgpr3
        %0:vgpr_32 = COPY $vgpr0
        %1:vreg_64 = COPY $vgpr2_vgpr3
        ATOMIC_FENCE 4, 1
        EXP 32, %0, %0, %0, %0, 0, 0, 15, implicit $exec
        EXP 33, %0, %0, %0, %0, 0, 0, 15, implicit $exec
        %2:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec :: (load (s32), addrspace 1)
        S_ENDPGM 0, implicit %2
    ...
- name: 'crash: a signal or a hang [needs an undef operand, -amdgpu-disable-rewrite-mfma-form-sched-stage=false]'
  kind: crash
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=machine-scheduler -verify-machineinstrs -amdgpu-disable-rewrite-mfma-form-sched-stage=false -o /dev/null %s

    # crash: killed by SIGSEGV

    --- |
      define amdgpu_kernel void @f() #0 { ret void }
      attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="1,1" }
    ...
    ---
    name: f
    tracksRegLiveness: true
    machineFunctionInfo:
      isEntryFunction: true
    body: |
      bb.0:
        successors: %bb.1
        liveins: $vgpr0, $vgpr1, $sgpr4
        %0:vgpr_32 = COPY $vgpr0
        %1:vgpr_32 = COPY $vgpr1
        %2:sreg_32 = COPY $sgpr4
      bb.1:
        successors: %bb.1(0x7f000000), %bb.2(0x01000000)
        S_NOP 0, implicit-def %20:vreg_1024_align2, implicit-def %21:vreg_1024_align2, implicit-def %22:vreg_1024_align2, implicit-def %23:vreg_1024_align2, implicit-def %24:vreg_1024_align2, implicit-def %25:vreg_1024_align2, implicit-def %26:vreg_1024_align2, implicit-def %30:vreg_512_align2, implicit-def %31:vreg_256_align2, implicit-def %32:vreg_128_align2
        SCHED_BARRIER 0
        %7:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %0, %1, undef %5:vreg_128_align2, 0, 0, 0, implicit $mode, implicit $exec
        %3:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %0, %1, %7, 0, 0, 0, implicit $mode, implicit $exec
        SCHED_BARRIER 0
        S_NOP 0, implicit %20:vreg_1024_align2, implicit %21:vreg_1024_align2, implicit %22:vreg_1024_align2, implicit %23:vreg_1024_align2, implicit %24:vreg_1024_align2, implicit %25:vreg_1024_align2, implicit %26:vreg_1024_align2, implicit %30:vreg_512_align2, implicit %31:vreg_256_align2, implicit %32:vreg_128_align2
        %2:sreg_32 = S_ADD_I32 %2, -1, implicit-def dead $scc
        S_CMP_LG_U32 %2, 0, implicit-def $scc
        S_CBRANCH_SCC1 %bb.1, implicit $scc
        S_BRANCH %bb.2
      bb.2:
        %4:vreg_128_align2 = COPY %3
        DS_WRITE_B128_gfx9 %0, %4, 0, 0, implicit $exec :: (store (s128), addrspace 3)
        S_ENDPGM 0
    ...
- name: 'crash: assertion in Register::virtRegIndex: isVirtual() && "Not a virtual register" [RewriteMFMAForm, -amdgpu-disable-rewrite-mfma-form-sched-stage=false]'
  kind: crash
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=machine-scheduler -verify-machineinstrs -amdgpu-disable-rewrite-mfma-form-sched-stage=false -o /dev/null %s
    # REQUIRES: asserts

    # crash: assertion in Register::virtRegIndex: isVirtual() && "Not a virtual register"

    --- |
      define amdgpu_kernel void @f() #0 { ret void }
      attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="1,1" }
    ...
    ---
    name: f
    tracksRegLiveness: true
    machineFunctionInfo:
      isEntryFunction: true
    body: |
      bb.0:
        successors: %bb.1
        liveins: $vgpr0, $vgpr1, $sgpr4
        %0:vgpr_32 = COPY $vgpr0
        %1:vgpr_32 = COPY $vgpr1
        %2:sreg_32 = COPY $sgpr4
      bb.1:
        successors: %bb.1(0x7f000000), %bb.2(0x01000000)
        S_NOP 0, implicit-def %20:vreg_1024_align2, implicit-def %21:vreg_1024_align2, implicit-def %22:vreg_1024_align2, implicit-def %23:vreg_1024_align2, implicit-def %24:vreg_1024_align2, implicit-def %25:vreg_1024_align2, implicit-def %26:vreg_1024_align2, implicit-def %30:vreg_512_align2, implicit-def %31:vreg_256_align2, implicit-def %32:vreg_128_align2
        SCHED_BARRIER 0
        $vgpr4_vgpr5_vgpr6_vgpr7 = IMPLICIT_DEF
        %7:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %0, %1, $vgpr4_vgpr5_vgpr6_vgpr7, 0, 0, 0, implicit $mode, implicit $exec
        %3:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %0, %1, %7, 0, 0, 0, implicit $mode, implicit $exec
        SCHED_BARRIER 0
        S_NOP 0, implicit %20:vreg_1024_align2, implicit %21:vreg_1024_align2, implicit %22:vreg_1024_align2, implicit %23:vreg_1024_align2, implicit %24:vreg_1024_align2, implicit %25:vreg_1024_align2, implicit %26:vreg_1024_align2, implicit %30:vreg_512_align2, implicit %31:vreg_256_align2, implicit %32:vreg_128_align2
        %2:sreg_32 = S_ADD_I32 %2, -1, implicit-def dead $scc
        S_CMP_LG_U32 %2, 0, implicit-def $scc
        S_CBRANCH_SCC1 %bb.1, implicit $scc
        S_BRANCH %bb.2
      bb.2:
        %4:vreg_128_align2 = COPY %3
        DS_WRITE_B128_gfx9 %0, %4, 0, 0, implicit $exec :: (store (s128), addrspace 3)
        S_ENDPGM 0
    ...
- name: 'invariant: debug values change the code'
  kind: invariant
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=machine-scheduler -verify-machineinstrs -o /dev/null %s

    # invariant: without debug values, `%6:vgpr_32 = nofpexcept V_CVT_I32_F32_e32 %2, implicit $mode, implicit $exec` takes the place of `%5:vreg_1024_align2 = IMPLICIT_DEF`

    --- |
      define amdgpu_kernel void @f616() "amdgpu-waves-per-eu"="1,8" "amdgpu-flat-work-group-size"="64,64" { ret void }
    ...
    ---
    name: f616
    tracksRegLiveness: true
    machineFunctionInfo:
      isEntryFunction: true
    body: |
      bb.0:
        liveins: $vgpr0, $vgpr2_vgpr3, $sgpr0
        %0:vgpr_32 = COPY $vgpr0
        %1:vreg_64_align2 = COPY $vgpr2_vgpr3
        %2:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
        %3:vreg_128_align2 = GLOBAL_LOAD_DWORDX4 %1, 0, 0, implicit $exec :: (load (s128), addrspace 1)
        %4:vreg_1024_align2 = IMPLICIT_DEF
        %5:vreg_1024_align2 = IMPLICIT_DEF
        %6:vgpr_32 = nofpexcept V_CVT_I32_F32_e32 %2, implicit $mode, implicit $exec
        undef %7.sub3:vreg_128_align2 = V_MOV_B32_e32 31, implicit $exec
        %7.sub2:vreg_128_align2 = V_MOV_B32_e32 30, implicit $exec
        %7.sub0:vreg_128_align2 = V_MOV_B32_e32 28, implicit $exec
        %7.sub1:vreg_128_align2 = V_MOV_B32_e32 29, implicit $exec
        %8:vgpr_32 = nofpexcept V_CVT_I32_F32_e32 %2, implicit $mode, implicit $exec
        %9:vgpr_32 = V_MOV_B32_e32 9, implicit $exec
        %10:vgpr_32 = V_MOV_B32_e32 10, implicit $exec
        %11:vgpr_32 = V_MOV_B32_e32 13, implicit $exec
        undef %12.sub2:vreg_128_align2 = V_MOV_B32_e32 58, implicit $exec
        %12.sub3:vreg_128_align2 = V_MOV_B32_e32 59, implicit $exec
        %12.sub1:vreg_128_align2 = V_MOV_B32_e32 57, implicit $exec
        %12.sub0:vreg_128_align2 = V_MOV_B32_e32 56, implicit $exec
        undef %13.sub2:vreg_128_align2 = V_MOV_B32_e32 62, implicit $exec
        %13.sub3:vreg_128_align2 = V_MOV_B32_e32 63, implicit $exec
        %13.sub0:vreg_128_align2 = V_MOV_B32_e32 60, implicit $exec
        %13.sub1:vreg_128_align2 = V_MOV_B32_e32 61, implicit $exec
        %14:vgpr_32 = V_MOV_B32_e32 19, implicit $exec
        undef %15.sub3:vreg_128_align2 = V_MOV_B32_e32 83, implicit $exec
        %15.sub1:vreg_128_align2 = V_MOV_B32_e32 81, implicit $exec
        %15.sub2:vreg_128_align2 = V_MOV_B32_e32 82, implicit $exec
        %15.sub0:vreg_128_align2 = V_MOV_B32_e32 80, implicit $exec
        %16:vgpr_32 = V_MOV_B32_e32 21, implicit $exec
        %17:vgpr_32 = nofpexcept V_CVT_I32_F32_e32 %14, implicit $mode, implicit $exec
        %18:vgpr_32 = V_MOV_B32_e32 23, implicit $exec
        %19:vgpr_32 = V_MOV_B32_e32 24, implicit $exec
        %20:vgpr_32 = nofpexcept V_CVT_I32_F32_e32 %2, implicit $mode, implicit $exec
        undef %21.sub3:vreg_128_align2 = V_MOV_B32_e32 115, implicit $exec
        %21.sub0:vreg_128_align2 = V_MOV_B32_e32 112, implicit $exec
        %21.sub2:vreg_128_align2 = V_MOV_B32_e32 114, implicit $exec
        %21.sub1:vreg_128_align2 = V_MOV_B32_e32 113, implicit $exec
        %22:vgpr_32 = V_ADD_U32_e32 %8, %3.sub3, implicit $exec
        S_SETREG_IMM32_B32 1, 2177, implicit-def $mode, implicit $mode
        DBG_VALUE %22, 0, 0
        %23:vgpr_32 = V_ADD_U32_e32 %3.sub2, %22, implicit $exec
      bb.1:
        %24:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec :: (load (s32), addrspace 3)
        S_NOP 0, implicit %6
        S_NOP 0, implicit %7
        S_NOP 0, implicit %9
        S_NOP 0, implicit %10
        S_NOP 0, implicit %11
        S_NOP 0, implicit %12
        S_NOP 0, implicit %13
        S_NOP 0, implicit %15
        S_NOP 0, implicit %16
        S_NOP 0, implicit %17
        S_NOP 0, implicit %18
        S_NOP 0, implicit %19
        S_NOP 0, implicit %20
        S_NOP 0, implicit %21
        S_NOP 0, implicit %4
        S_NOP 0, implicit %5
        S_ENDPGM 0
    ...
- name: 'invariant: occupancy out of reach after rescheduling [PreRARematerialize]'
  kind: invariant
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -run-pass=machine-scheduler -verify-machineinstrs -o /dev/null %s

    # invariant: rematerializations are kept for 10 waves, but a region of bb.1 holds 0 SGPRs, 25 VGPRs and 0 AGPRs, which allow 9

    --- |
      define amdgpu_kernel void @f() "amdgpu-flat-work-group-size"="1,256" { ret void }
    ...
    ---
    name: f
    tracksRegLiveness: true
    body: |
      bb.0:
        S_NOP 0, implicit-def %0:vreg_512, implicit-def %1:vreg_128, implicit-def %2:vreg_96
        %3:vgpr_32 = nofpexcept V_CVT_I32_F64_e32 1, implicit $mode, implicit $exec
        S_BRANCH %bb.1
      bb.1:
        %4:vgpr_32 = V_MOV_B32_e32 2, implicit $exec, implicit-def $m0
        S_NOP 0, implicit %4
        S_NOP 0, implicit %3
        S_BRANCH %bb.2
      bb.2:
        S_ENDPGM 0, implicit %0, implicit %1, implicit %2
    ...
- name: 'crash: assertion in MFMASmallGemmSingleWaveOpt::applyIGLPStrategy: (!IsInitial || (DSWCount == 0 && DSWWithPermCount == 0 && DSWWithSharedVMEMCount == 0)) && "DSWCounters should be zero in pre-RA scheduling!" [after another function]'
  kind: crash
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -run-pass=machine-scheduler -verify-machineinstrs -o /dev/null %s
    # REQUIRES: asserts

    # crash: assertion in MFMASmallGemmSingleWaveOpt::applyIGLPStrategy: (!IsInitial || (DSWCount == 0 && DSWWithPermCount == 0 && DSWWithSharedVMEMCount == 0)) && "DSWCounters should be zero in pre-RA scheduling!"

    --- |
      define amdgpu_kernel void @f() #0 { ret void }
      define amdgpu_kernel void @g() #0 { ret void }
      attributes #0 = { nounwind  }
    ...
    ---
    name: f
    tracksRegLiveness: true
    machineFunctionInfo:
      isEntryFunction: true
    body: |
      bb.0:
        liveins: $vgpr0, $vgpr1
        %0:vgpr_32 = COPY $vgpr0
        %1:vgpr_32 = COPY $vgpr1
        IGLP_OPT 1
        %2:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec :: (load (s32), addrspace 3)
        %3:vgpr_32 = V_EXP_F32_e32 %2, implicit $mode, implicit $exec
        DS_WRITE_B32_gfx9 %1, %3, 0, 0, implicit $exec :: (store (s32), addrspace 3)
        S_ENDPGM 0
    ...
    ---
    name: g
    tracksRegLiveness: true
    machineFunctionInfo:
      isEntryFunction: true
    body: |
      bb.0:
        liveins: $vgpr0, $vgpr1
        %0:vgpr_32 = COPY $vgpr0
        %1:vgpr_32 = COPY $vgpr1
        IGLP_OPT 1
        %2:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec :: (load (s32), addrspace 3)
        %3:vgpr_32 = V_EXP_F32_e32 %2, implicit $mode, implicit $exec
        DS_WRITE_B32_gfx9 %1, %3, 0, 0, implicit $exec :: (store (s32), addrspace 3)
        S_ENDPGM 0
    ...
- name: 'wrong-code: matrix result [RewriteMFMAForm, -amdgpu-disable-rewrite-mfma-form-sched-stage=false]'
  kind: wrong-code
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=machine-scheduler -verify-machineinstrs -amdgpu-disable-rewrite-mfma-form-sched-stage=false -o - %s | FileCheck %s

    # wrong-code: `DS_WRITE_B128_gfx9 %0, %4, 0, 0, implicit $exec` reads `%3:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %0, %1, %3, 0, 0, 0, implicit $mode, implicit $exec` in the input, but `%3:vreg_128_align2 = DS_READ_B128_gfx9 %0, 0, 0, implicit $exec` in the output, on the path bb.0 > bb.1 > bb.2
    # The checks ask for the input's code: update them along with the fix.

    # CHECK-LABEL: name: f
    # CHECK: {{^ *}}bb.0{{[.: ]}}
    # CHECK: ={{.*}} COPY $vgpr0
    # CHECK: ={{.*}} COPY $vgpr1
    # CHECK: ={{.*}} COPY $sgpr4
    # CHECK: ={{.*}} DS_READ_B128_gfx9 {{.*}}, 0, 0
    # CHECK: {{^ *}}bb.1{{[.: ]}}
    # CHECK: S_NOP 0
    # CHECK: SCHED_BARRIER 0
    # CHECK: ={{.*}} V_MFMA_F32_16X16X4F32_vgprcd_e64 {{.*}}, {{.*}}, {{.*}}, 0, 0, 0
    # CHECK: ={{.*}} V_MFMA_F32_16X16X4F32_vgprcd_e64 {{.*}}, {{.*}}, {{.*}}, 0, 0, 0
    # CHECK: SCHED_BARRIER 0
    # CHECK: S_NOP 0
    # CHECK: ={{.*}} S_ADD_I32 {{.*}}, -1
    # CHECK: S_CMP_LG_U32 {{.*}}, 0
    # CHECK: S_CBRANCH_SCC1 %bb.1
    # CHECK: S_BRANCH %bb.2
    # CHECK: {{^ *}}bb.2{{[.: ]}}
    # CHECK: .sub2{{.*}} ={{.*}} V_MOV_B32_e32 9
    # CHECK: ={{.*}} COPY {{.*}}
    # CHECK: DS_WRITE_B128_gfx9 {{.*}}, {{.*}}, 0, 0
    # CHECK: S_ENDPGM 0

    --- |
      define amdgpu_kernel void @f() #0 { ret void }
      attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="1,1" }
    ...
    ---
    name: f
    tracksRegLiveness: true
    machineFunctionInfo:
      isEntryFunction: true
    body: |
      bb.0:
        successors: %bb.1
        liveins: $vgpr0, $vgpr1, $sgpr4
        %0:vgpr_32 = COPY $vgpr0
        %1:vgpr_32 = COPY $vgpr1
        %2:sreg_32 = COPY $sgpr4
        %3:vreg_128_align2 = DS_READ_B128_gfx9 %0, 0, 0, implicit $exec :: (load (s128), addrspace 3)
      bb.1:
        successors: %bb.1(0x7f000000), %bb.2(0x01000000)
        S_NOP 0, implicit-def %20:vreg_1024_align2, implicit-def %21:vreg_1024_align2, implicit-def %22:vreg_1024_align2, implicit-def %23:vreg_1024_align2, implicit-def %24:vreg_1024_align2, implicit-def %25:vreg_1024_align2, implicit-def %26:vreg_1024_align2, implicit-def %30:vreg_512_align2, implicit-def %31:vreg_256_align2, implicit-def %32:vreg_128_align2
        SCHED_BARRIER 0
        %3:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %0, %1, %3, 0, 0, 0, implicit $mode, implicit $exec
        %3:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %0, %1, %3, 0, 0, 0, implicit $mode, implicit $exec
        SCHED_BARRIER 0
        S_NOP 0, implicit %20:vreg_1024_align2, implicit %21:vreg_1024_align2, implicit %22:vreg_1024_align2, implicit %23:vreg_1024_align2, implicit %24:vreg_1024_align2, implicit %25:vreg_1024_align2, implicit %26:vreg_1024_align2, implicit %30:vreg_512_align2, implicit %31:vreg_256_align2, implicit %32:vreg_128_align2
        %2:sreg_32 = S_ADD_I32 %2, -1, implicit-def dead $scc
        S_CMP_LG_U32 %2, 0, implicit-def $scc
        S_CBRANCH_SCC1 %bb.1, implicit $scc
        S_BRANCH %bb.2
      bb.2:
        %3.sub2:vreg_128_align2 = V_MOV_B32_e32 9, implicit $exec
        %4:vreg_128_align2 = COPY %3
        DS_WRITE_B128_gfx9 %0, %4, 0, 0, implicit $exec :: (store (s128), addrspace 3)
        S_ENDPGM 0
    ...
