# Findings that gcnfuzz lists but does not fail on, for as long as each one's MIR still fails.
format: 1
findings:
- name: 'invalid-mir: Instruction ending live segment on dead slot has no dead flag [needs a def of unread lanes]'
  kind: invalid-mir
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=machine-scheduler -verify-machineinstrs -o /dev/null %s

    # invalid-mir: Instruction ending live segment on dead slot has no dead flag

    ---
    name: f
    tracksRegLiveness: true
    body: |
      bb.0:
        undef %0.sub1:vreg_64_align2 = V_MOV_B32_e32 58, implicit $exec
        S_NOP 0, implicit-def %1:vreg_64_align2
        %0.sub0:vreg_64_align2 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec
        S_ENDPGM 0
    ...
- name: 'invalid-mir: Virtual register defs don''t dominate all uses. [needs a def of unread lanes]'
  kind: invalid-mir
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=machine-scheduler -verify-machineinstrs -o /dev/null %s

    # invalid-mir: Virtual register defs don't dominate all uses.

    ---
    name: f
    tracksRegLiveness: true
    body: |
      bb.0:
      bb.1:
        S_NOP 0, implicit-def %0:vgpr_32, implicit-def %1:vreg_64_align2
        %2:vgpr_32 = COPY %1.sub0
        %1.sub1:vreg_64_align2 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec
        S_ENDPGM 0
    ...
- name: 'invariant: barrier mask ignored [reordering, -amdgpu-sched-strategy=max-memory-clause]'
  kind: invariant
  mir: |
    # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=machine-scheduler -verify-machineinstrs -amdgpu-sched-strategy=max-memory-clause -o - %s | FileCheck %s

    # invariant: `S_NOP 0, implicit-def %0:vgpr_32` crossed `SCHED_BARRIER 32`

    # CHECK-LABEL: name: f
    # CHECK: SCHED_BARRIER 32
    # CHECK: S_NOP 0

    ---
    name: f
    tracksRegLiveness: true
    body: |
      bb.0:
        SCHED_BARRIER 32
        S_NOP 0, implicit-def %0:vgpr_32
        S_ENDPGM 0, implicit %0
    ...
