# How each bug of this folder fails, and its trigger. docs/causes.md describes the keys.
# The first cause that matches a hit names it. A bug with several triggers has several entries.
- name: remat-out-of-divergent-loop
  llvm: [22, 24]
  fails: [{kind: wrong-code, rules: [def moved across a change of exec]}]
  trigger: [scalar-of-divergent-loop]
- name: remat-under-narrower-exec
  llvm: [22, 24]
  fails: [{kind: note, rules: ["a def moved under another exec mask, and its reader looks across threads"]}]
- name: image-load-over-buffer-store
  llvm: [19, 22, 24]
  fails: [{kind: wrong-code, rules: [memory order], details: [load and store, store and store], passes: &both [pre-ra, post-ra]}]
  trigger: [image-and-buffer-access]
- name: exports-lose-barrier-chain
  llvm: [19, 22, 24]
  fails:
  - &memory-order
    kind: wrong-code
    rules: [memory order]
    details: [ALU and barrier, barrier and barrier, barrier and load, barrier and store, load and load, load and store, store and store]
    passes: *both
  trigger: [exports-between]
- name: exports-lose-barrier-chain
  llvm: [19, 22, 24]
  fails: [*memory-order]
  trigger: [exports-rescheduled]
- name: iglp-load-over-store
  llvm: [19]
  fails: [*memory-order]
  trigger: [hint-in-region]
- name: physreg-copy-undef-flag
  llvm: [19, 22, 24]
  fails:
  - {kind: invalid-mir, rules: [No live segment at use]}
  - {kind: wrong-code, rules: [undef flag on a def whose other lanes are read]}
  trigger: [physical-copy-of-lanes]
- name: physreg-killed-flag
  llvm: [19, 22, 24]
  fails: [{kind: wrong-code, rules: [killed flag on a register that is read again]}]
  trigger: [killed-physical-register]
- name: dead-flag-before-a-use
  llvm: [19, 22, 24]
  fails: [{kind: invalid-mir, rules: [Virtual register defs don't dominate all uses.]}]
  trigger: [def-of-unread-lanes]
- name: dead-lane-def-sunk
  llvm: [19, 22, 24]
  fails:
  - kind: invalid-mir
    rules: [Instruction ending live segment on dead slot has no dead flag, Inconsistent valno->def, No live segment at def, Different value live out of predecessor]
  - {kind: crash, rules: ["error: Use not jointly dominated by defs."]}
  trigger: [def-of-unread-lanes]
- name: iterative-ilp-undef-flags
  llvm: [19, 22]
  fails: [{kind: invalid-mir, rules: [No live segment at use]}]
  trigger: [iterative-ilp, undef-lane-def]
- name: remat-splits-interval
  llvm: [24]
  fails: [{kind: invalid-mir, rules: [Multiple connected components in live interval]}]
  trigger: [lane-def-ends-other-lanes]
- name: dbg-value-starts-region
  llvm: [19]
  fails:
  - {kind: crash, rules: [SIGFPE], frames: &scheduler [Machine Instruction Scheduler]}
  - {kind: invariant, rules: [occupancy out of reach]}
  trigger: [debug-value-starts-region]
  corrupts_memory: true
- name: iterative-minreg-bundle
  llvm: [19, 22, 24]
  fails:
  - kind: invalid-mir
    rules: ["Missing BundledPred flag, BundledSucc was set on predecessor"]
  - kind: crash
    rules:
    - "assertion: It's not legal to initialize MachineInstrBundleIterator with a bundled MI"
    - "assertion: Cannot remove bundled instructions"
  - {kind: crash, rules: [SIGSEGV], frames: *scheduler}
  trigger: [iterative-strategy, bundle]
- name: revert-splits-bundle
  llvm: [19]
  fails:
  - {kind: invalid-mir, rules: ["Missing BundledPred flag, BundledSucc was set on predecessor"]}
  - {kind: crash, rules: [SIGSEGV, SIGABRT], frames: *scheduler}
  trigger: [bundle]
- name: trackers-bundle
  llvm: [24]
  fails:
  - kind: crash
    rules:
    - "assertion: It's not legal to initialize MachineInstrBundleIterator with a bundled MI"
    - the downward tracker steps into a bundle
  trigger: [gcn-trackers, bundle]
- name: trackers-dbg-value-in-tiny-region
  llvm: [22]
  fails:
  - {kind: crash, rules: [SIGSEGV], frames: *scheduler}
  - &no-slot {kind: crash, rules: ["assertion: Could not use a debug instruction to query mi2iMap."]}
  trigger: [gcn-trackers, debug-value-in-tiny-region]
- name: iterative-dbg-value-ends-region
  llvm: [19, 22]
  fails:
  - {kind: crash, rules: [SIGSEGV], frames: ["LiveRange::find"]}
  - &past-the-end {kind: crash, rules: ["assertion: !NodePtr->isKnownSentinel()"]}
  trigger: [iterative-strategy, debug-value-may-end-block]
- name: iterative-dbg-values-start-region
  llvm: [22, 24]
  fails: [*no-slot]
  trigger: [iterative-strategy, debug-values-start-region]
- name: iglp-groups-of-two-sync-ids
  llvm: [19, 22, 24]
  fails: &solver-overrun
  - kind: crash
    rules: ["assertion: idx < size()"]
    frames: ["SmallVectorTemplateCommon::operator[] of std::pair<SUnit *, SmallVector<int, 4>>"]
    passes: *both
  - {kind: crash, rules: [out of memory], frames: *scheduler}
  - {kind: crash, rules: [out of memory], passes: [post-ra]}
  - {kind: crash, rules: [stuck], passes: *both}
  trigger: [groups-of-several-sync-ids]
  corrupts_memory: true
- name: iglp-opt-beside-groups
  llvm: [22, 24]
  fails: *solver-overrun
  trigger: [iglp-opt-beside-groups]
  corrupts_memory: true
- name: iglp1-count-underflow
  llvm: [19]
  fails: [{kind: crash, rules: [out of memory, stuck]}]
  trigger: [iglp-opt-1]
- name: iglp1-state-across-functions
  llvm: [19, 22, 24]
  fails: [{kind: crash, rules: ["assertion: DSWCounters should be zero in pre-RA scheduling!"]}]
  trigger: [iglp-opt-1]
- name: remat-empties-last-region
  llvm: [22]
  fails: [*past-the-end]
  trigger: [remat-candidates-end-block]
- name: remat-reads-physreg
  llvm: [19]
  fails: [{kind: invalid-mir, rules: [Using an undefined physical register, No live segment at use]}]
  trigger: [remat-candidate-reads-physical]
- name: remat-narrowed-load-class
  llvm: [24]
  fails: [{kind: invalid-mir, rules: [Illegal virtual register for instruction], stages: [PreRARematerialize]}]
  trigger: [remat-candidate-load-with-unread-lanes]
- name: remat-deleted-def
  llvm: [24]
  fails:
  - kind: crash
    rules:
    - "assertion: defining instruction was deleted"
    - "assertion: iterator points outside of basic block"
    - "error: Use not jointly dominated by defs."
    stages: [PreRARematerialize]
  trigger: [dead-redefinition-of-remat-operand]
- name: remat-rollback-loses-dead-def
  llvm: [24]
  fails: [{kind: invariant, rules: [code not restored, order not restored], stages: [PreRARematerialize]}]
  trigger: [dead-redefinition-of-remat-operand]
- name: remat-rollback-moves-dbg-value
  llvm: [24]
  fails: [{kind: invariant, rules: [debug values not restored]}]
  trigger: [debug-value-of-remat-candidate]
- name: mfma-rewrite-dbg-value-starts-region
  llvm: [24]
  fails:
  - {kind: crash, rules: ["unreachable: register isn't live", "assertion: saving beyond current RP"]}
  - {kind: crash, rules: [SIGFPE], stages: [PreRARematerialize]}
  - {kind: invariant, rules: [pressure underestimated, occupancy out of reach, occupancy out of reach after rescheduling, debug values change the code]}
  trigger: [mfma-rewrite, debug-value-starts-region]
- name: remat-saves-unread-lanes
  llvm: [24]
  fails:
  - {kind: crash, rules: ["assertion: saving beyond current RP", SIGFPE], stages: [PreRARematerialize]}
  - {kind: invariant, rules: [occupancy out of reach], stages: [PreRARematerialize]}
  trigger: [remat-candidate-with-unread-lanes]
- name: mfma-physreg-src2
  llvm: [24]
  fails: [{kind: crash, rules: ["assertion: Not a virtual register"], stages: [RewriteMFMAForm]}]
  trigger: [mfma-rewrite, mfma-sum-physical]
- name: mfma-undef-src2
  llvm: [24]
  fails:
  - {kind: crash, rules: [SIGSEGV], frames: *scheduler}
  - kind: crash
    rules: ["assertion: Attempt to compare reserved index.", a register has no value where its defs are looked for]
    stages: [RewriteMFMAForm]
  trigger: [mfma-rewrite, mfma-sum-undef]
- name: mfma-rewrite-reads-immediate
  llvm: [24]
  fails: [{kind: crash, rules: ["assertion: This is not a register operand!", a first operand is taken for a virtual register], stages: [RewriteMFMAForm]}]
  trigger: [mfma-rewrite, mfma-sum-defined-by-later-operand]
- name: mfma-agpr-into-vgpr-operand
  llvm: [24]
  fails: [{kind: invalid-mir, rules: [Illegal virtual register for instruction]}]
  trigger: [mfma-rewrite, mfma-sum-in-other-operand]
- name: mfma-lane-def-hides-accumulator
  llvm: [24]
  fails: [{kind: crash, rules: ["error: Use not jointly dominated by defs."]}]
  trigger: [mfma-rewrite, mfma-sum-with-lane-def]
- name: mfma-stale-copy-in-loop
  llvm: [24]
  fails: &wrong-sum
  - {kind: wrong-code, rules: [matrix result, register value, def moved, def moved across a change of exec, memory order]}
  - {kind: invalid-mir, rules: [Virtual register defs don't dominate all uses., Reading virtual register without a def]}
  trigger: [mfma-rewrite, mfma-sum-written-by-unrewritten]
- name: mfma-copy-overwrites-result
  llvm: [24]
  fails: *wrong-sum
  trigger: [mfma-rewrite, mfma-sum-read-by-unrewritten]
- name: mfma-partial-redef-loses-result
  llvm: [24]
  fails: *wrong-sum
  trigger: [mfma-rewrite, mfma-sum-with-lane-def]
- name: mfma-copy-serves-two-values
  llvm: [24]
  fails: *wrong-sum
  trigger: [mfma-rewrite, mfma-sum-read-around-change]
- name: mfma-read-above-def-in-loop
  llvm: [24]
  fails: *wrong-sum
  trigger: [mfma-rewrite, mfma-sum-read-above-def]
- name: mfma-rewrite-splits-interval
  llvm: [24]
  fails: [{kind: invalid-mir, rules: [Multiple connected components in live interval]}]
  trigger: [mfma-rewrite, mfma-sum-redefined]
- name: barrier-mask-ignored
  llvm: [22, 24]
  fails: &mask [{kind: invariant, rules: [barrier mask ignored]}]
  trigger: [max-memory-clause]
- name: iterative-ignores-barrier-masks
  llvm: [19]
  fails: *mask
  trigger: [iterative-strategy]
- name: barrier-mask-vmem-frees-permutes
  llvm: [24]
  fails: &mask-in-both [{kind: invariant, rules: [barrier mask ignored], passes: *both}]
  trigger: [permute-under-vmem-mask]
- name: barrier-mask-ignored-by-default
  llvm: [19, 22, 24]
  fails: *mask-in-both
  trigger: [cluster-across-barrier]
- name: remat-rollback-misplaces-def
  llvm: [22]
  fails: *mask
  trigger: [remat-candidate-above-barrier]
- name: remat-rollback-misplaces-def
  llvm: [22]
  fails: [{kind: invariant, rules: [order not restored]}]
  trigger: [remat]
- name: debug-value-changes-code
  llvm: [19, 22, 24]
  fails: &debug [{kind: invariant, rules: [debug values change the code, debug values change the occupancy]}]
  trigger: [debug-value-in-tiny-region]
- name: debug-value-changes-code
  llvm: [19, 22, 24]
  fails: *debug
  trigger: [debug-value-starts-region]
- name: unclustered-revert-keeps-occupancy
  llvm: [19, 22, 24]
  fails: [{kind: invariant, rules: [occupancy out of reach]}]
  trigger: [unclustered-revert]
- name: remat-kept-target-missed
  llvm: [19, 22, 24]
  fails: [{kind: invariant, rules: [occupancy out of reach]}]
  trigger: [kept-remat-relieves-other-regions]
- name: remat-target-lost-in-reschedule
  llvm: [24]
  fails: [{kind: invariant, rules: [occupancy out of reach after rescheduling]}]
  trigger: [unnoticed-miss-of-remat-target]
- name: hazard-reads-immediate-src2
  llvm: [24]
  fails: [{kind: crash, rules: ["assertion: This is not a register operand!"], passes: [post-ra]}]
  trigger: [agpr-write-after-immediate-src2]
- name: kill-flags-ignore-bundle-head
  llvm: [19, 22, 24]
  fails:
  - {kind: invalid-mir, rules: [Using an undefined physical register], passes: [post-ra]}
  trigger: [bundle-head-reads-more]
- name: barrier-in-bundle-frees-it
  llvm: [19]
  fails: &mask-after-ra [{kind: invariant, rules: [barrier mask ignored], passes: [post-ra]}]
  trigger: [barrier-in-bundle]
- name: implicit-def-in-bundle-frees-it
  llvm: [19, 22, 24]
  fails: *mask-after-ra
  trigger: [implicit-def-in-bundle]
- name: denorm-mode-hazard-never-clears
  llvm: [19, 22, 24]
  fails: [{kind: crash, rules: [out of memory, stuck], passes: [post-ra]}]
  trigger: [denorm-mode-after-atomic]
- name: reordered-lane-defs-split-later
  llvm: [19, 22, 24]
  fails: &split-later
  - {kind: invalid-mir, rules: [Multiple connected components in live interval], passes: [later]}
  trigger: [def-of-unread-lanes]
- name: reordered-lane-defs-split-later
  llvm: [19, 22, 24]
  fails: *split-later
  trigger: [lane-def-ends-other-lanes]
- name: lds-dma-passes-store
  llvm: [19, 22]
  fails: [{kind: wrong-code, rules: [memory order], details: [store and store], passes: *both}]
  trigger: [lds-dma-in-full-compile]
