//! Kernels that want more registers at once than a chip has.

use super::*;

#[test]
fn a_wide_switch_needs_few_registers() {
    // Every eighth case shares an arm, and one goes to the default.
    let arm = |case: usize| if case % 8 == 7 { 7 } else { case };
    let target = |case: usize| if case == 5 { "end".into() } else { format!("arm{}", arm(case)) };
    let own_arm = |case: usize| {
        format!("arm{case}:\n%v{case} = add i32 %x, {case}\nstore i32 %v{case}, ptr addrspace(1) %at\nbr label %end")
    };
    let selectors = [0, 1, 3, 15, 21, 45, 48, 447, 450, 894, 897, 900];
    let results =
        selectors.map(|x| if x % 3 == 0 && x < 900 && x != 15 { x + arm(x / 3) } else { x }.to_string()).join(" ");
    for (chip, id) in [("cypress", "llvm.r600.read.tidig.x"), ("gfx900", "llvm.amdgcn.workitem.id.x")] {
        let body = format!(
            "%id = call i32 @{id}()\n%at = getelementptr i32, ptr addrspace(1) %p, i32 %id\n\
             %x = load i32, ptr addrspace(1) %at\nswitch i32 %x, label %end [\n{}]\n{}end:",
            lines(300, |case| format!("i32 {}, label %{}", 3 * case, target(case))),
            lines(300, |case| if arm(case) == case && case != 5 { own_arm(case) } else { String::new() }),
        );
        let header = format!(
            "; /*!\n; [test]\n; kernel_name: k\n; global_size: 12\n; local_size: 12\n; arg_in: 1 uint 0\n\
             ; arg_in: 0 buffer uint[12] {}\n; arg_out: 0 buffer uint[12] {results}\n; !*/\n",
            selectors.map(|x| x.to_string()).join(" ")
        );
        let text = kernel(&body) + &header;
        succeeds(&format!("run --mcpu={chip} k.ll"), &[("k.ll", &text)]);
        let code = String::from_utf8(succeeds(&format!("--mcpu={chip} k.ll"), &[("k.ll", &text)])).unwrap();
        assert!(!code.contains("v_writelane") && !code.contains("SCRATCH"), "it spills on {chip}");
    }
}

#[test]
fn a_loop_starts_from_more_uniform_values_than_there_are_sgprs() {
    const COUNT: usize = 120;
    let body = format!(
        "%w0 = call i32 @llvm.amdgcn.workitem.id.x()\n%at = getelementptr i32, ptr addrspace(1) %p, i32 %w0\n\
         {}br label %loop\nloop:\n%i = phi i32 [0, %0], [%j, %loop]\n{}{}\
         %j = add i32 %i, 1\n%more = icmp ult i32 %j, %n\nbr i1 %more, label %loop, label %end\n\
         end:\nstore i32 %w{COUNT}, ptr addrspace(1) %at",
        lines(COUNT, |at| format!("%u{at} = mul i32 %n, {}", 1001 + 2 * at)),
        lines(COUNT, |at| format!("%v{at} = phi i32 [%u{at}, %0], [%w{}, %loop]", at + 1)),
        lines(COUNT, |at| format!("%w{} = add i32 %v{at}, %w{at}", at + 1)),
    );
    for flags in ["--mcpu=gfx900", "--mcpu=tahiti --max-registers=8"] {
        succeeds(&format!("check --quick {flags} k.ll"), &[("k.ll", &kernel(&body))]);
    }
}
