//! What a runtime would do: compile a kernel for each of its devices at once, size a launch, and run it.

use amdopt::{Argument, Compiler, Error, Input};

/// `ID` stands for the family's own way to get a work-item's number.
const SQUARES: &str = "
    define amdgpu_kernel void @squares(ptr addrspace(1) %out, i32 %offset) {
      %id = call i32 @ID()
      %square = mul i32 %id, %id
      %sum = add i32 %square, %offset
      %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
      store i32 %sum, ptr addrspace(1) %place
      ret void
    }";

fn run_on(chip: &str, id: &str) -> Result<Vec<u32>, Error> {
    let object = Compiler::new(chip)?.compile(Input::Llvm(&SQUARES.replace("ID", id)))?;
    let (kernel, file) = (&object.kernels()[0], object.hsaco().unwrap_or(object.elf()));
    println!(
        "{chip}: {} bytes to load, {} registers, {} waves",
        file.len(),
        kernel.facts.registers,
        kernel.facts.occupancy
    );

    let mut out = [0; 8 * 4];
    object.launch(
        &kernel.name,
        &[8],
        &[8],
        &mut [Argument::Buffer(&mut out), Argument::Value(&100u32.to_le_bytes())],
    )?;
    Ok(out.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
}

fn main() -> Result<(), Error> {
    let devices = [("cypress", "llvm.r600.read.tidig.x"), ("gfx900", "llvm.amdgcn.workitem.id.x")];
    for thread in devices.map(|(chip, id)| std::thread::spawn(move || run_on(chip, id))) {
        let results = thread.join().expect("the library does not panic")?;
        assert_eq!(results, [100, 101, 104, 109, 116, 125, 136, 149]);
        println!("{results:?}");
    }
    Ok(())
}
