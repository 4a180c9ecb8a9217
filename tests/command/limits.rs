//! Past a limit the refusal names it, and just below one the input compiles.

use super::*;

#[track_caller]
fn refused_by(command: &str, name: &str, text: &str, limit: &str) {
    let (output, folder) = run(&format!("{command} {name}"), &[(name, text)]);
    let message = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    let shown = &message[..message.floor_char_boundary(400)];
    assert!(output.status.code() == Some(1) && shown.contains(&format!("{name}:")) && shown.contains(limit), "{shown}");
    assert!(!folder.path().join("out").exists());
}

#[track_caller]
fn refused(text: &str, limit: &str) {
    ["cypress", "gfx900"]
        .into_iter()
        .for_each(|chip| refused_by(&format!("--mcpu={chip} -o out"), "k.ll", text, limit));
}

#[test]
fn file_size() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::File::create(folder.path().join("k.ll")).unwrap().set_len(1 << 33).unwrap();
    let output = amdopt(folder.path(), "k.ll").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "k.ll: error: a file has at most 256 MiB\n");
}

#[test]
fn types() {
    refused(&kernel("%x = add i4097 0, 0"), "4096");
    refused(&kernel("%x = load <4097 x i32>, ptr addrspace(1) %p"), "4096");
    refused(&kernel("%x = load [4000000000 x i32], ptr addrspace(1) %p"), "at most");
    refused(&kernel("%x = alloca [4000000000 x i32], addrspace(5)"), "at most");
    refused(
        &kernel(&format!("%x = alloca {}i32{}, addrspace(5)", "[1 x ".repeat(100_000), "]".repeat(100_000))),
        "200 deep",
    );
}

fn nested(depth: usize) -> String {
    let enter = |at| {
        format!(
            "%v{at} = load volatile i32, ptr addrspace(1) %p\n%c{at} = icmp eq i32 %v{at}, %n\nbr i1 %c{at}, label %in{at}, label %out{at}\nin{at}:"
        )
    };
    let leave = |at| format!("br label %out{0}\nout{0}:\nstore volatile i32 {0}, ptr addrspace(1) %p", depth - 1 - at);
    kernel(&(lines(depth, enter) + &lines(depth, leave)))
}

#[test]
fn nesting() {
    refused(&nested(20_000), "2000");
    refused_by("--mcpu=cypress -o out", "k.ll", &nested(1900), "stack of 255 rows");
    succeeds("--mcpu=cypress --verify-each --filetype=obj k.ll", &[("k.ll", &nested(900))]);
    succeeds("--mcpu=gfx900 --verify-each --filetype=obj k.ll", &[("k.ll", &nested(1900))]);
    refused_by(
        "--pipeline=dce -o out",
        "k.mlir",
        &format!("generic.kernel @k() {{\n{}", "generic.loop {\n".repeat(100_000)),
        "2000",
    );
    let rule = format!("(version: 1, rules: [(name: \"r\", from: \"{}\", to: \"0\")])", "(neg ".repeat(100_000));
    refused_by("--rules", "r.ron", &rule, "100");
}

#[test]
fn growth() {
    let calls = |leaf: &str| {
        let doubling =
            |at: usize| format!("define void @f{at}() {{\ncall void @f{0}()\ncall void @f{0}()\nret void\n}}", at + 1);
        kernel("call void @f0()") + &lines(60, doubling) + &format!("define void @f60() {{\n{leaf}ret void\n}}")
    };
    refused(&calls(""), "1000000 calls");
    refused(&calls(&"fence acquire\n".repeat(9)), "1000000 ops");
    let squares = lines(1000, |at| format!("%x{} = mul <4096 x i32> %x{at}, %x{at}", at + 1));
    let access = |body| {
        format!("%x0 = load <4096 x i32>, ptr addrspace(1) %p\n{body}store <4096 x i32> %x1000, ptr addrspace(1) %p")
    };
    refused(&kernel(&access(squares)), "1000000 ops");
}

#[test]
fn simulation() {
    let test = |body: &str, header: &str| {
        format!("{}; /*!\n; [test]\n; kernel_name: k\n; arg_in: 1 int 0\n; {header}\n; !*/", kernel(body))
    };
    let (endless, buffer) = ("br label %l\nl:\nbr label %l\nafter:", "arg_in: 0 buffer int[1] 0");
    for command in ["run --mcpu=cypress", "run --mcpu=gfx900"] {
        refused_by(command, "k.ll", &test(endless, buffer), "20000000");
        refused_by(command, "k.ll", &test("", "arg_in: 0 buffer int[4000000000] repeat 0"), "at most");
        refused_by(command, "k.ll", &test("", &format!("{buffer}\n; global_size: 4000000000")), "at most");
    }
}
