//! The functions of `include/amdopt.h`, which says what each asks of its pointers. That is why their uses are safe.

mod records;

use super::{Argument, Compiler, Error, Input, Level, Object};
use crate::pipeline::catch_fault;
use records::{Failure, KernelRecord, LaunchArgument, Message, Source};
use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

type Result<T> = std::result::Result<T, Failure>;

const LINE_TABLES: u32 = 1;
const UNIFORM_BLOCKS: u32 = 2;

/// An object, with all that C may point into.
struct Handle {
    object: Object,
    kernels: Vec<KernelRecord>,
    warnings: Vec<Message>,
    /// These two end in a zero byte.
    assembly: OnceLock<std::result::Result<String, Error>>,
    reflection: Option<String>,
}

impl From<Object> for Handle {
    fn from(object: Object) -> Handle {
        Handle {
            kernels: object.kernels().iter().map(KernelRecord::from).collect(),
            warnings: object.warnings().iter().map(Message::warning).collect(),
            assembly: OnceLock::new(),
            reflection: object.reflection().map(|text| format!("{text}\0")),
            object,
        }
    }
}

/// No panic gets past this.
fn call(work: impl FnOnce() -> Result<()>) -> *mut Message {
    let outcome =
        catch_fault(|| Ok(work())).unwrap_or_else(|panic| Err(Error::Fault(panic.message().to_owned()).into()));
    outcome.err().map_or(null_mut(), |failure| Box::into_raw(Box::new(failure.into())))
}

fn misuse<T>(what: &str) -> Result<T> {
    Err(Failure::Misuse(what.to_owned()))
}

fn present<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.map_or_else(|| misuse(&format!("'{name}' is a null pointer")), Ok)
}

/// The caller need not have initialized its result, which is null after an error.
fn create<T>(result: *mut *mut T, make: impl FnOnce() -> Result<T>) -> *mut Message {
    call(|| {
        let result = present(std::ptr::NonNull::new(result), "the result")?;
        // SAFETY: it points to a pointer.
        unsafe { result.write(null_mut()) };
        let made = Box::into_raw(Box::new(make()?));
        // SAFETY: as above.
        unsafe { result.write(made) };
        Ok(())
    })
}

fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: it is a C string that lasts for the call.
    let string = present((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)?;
    string.to_str().or_else(|_| misuse(&format!("'{name}' is not UTF-8")))
}

/// C may pass null for an empty array.
fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: it has this many items, which last for the call.
    let items = (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, count) });
    present(items.or((count == 0).then_some(&[])), name)
}

#[unsafe(no_mangle)]
extern "C" fn amdopt_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn amdopt_error_free(_: Option<Box<Message>>) {}

#[unsafe(no_mangle)]
extern "C" fn amdopt_compiler_free(_: Option<Box<Compiler>>) {}

#[unsafe(no_mangle)]
extern "C" fn amdopt_object_free(_: Option<Box<Handle>>) {}

#[unsafe(no_mangle)]
extern "C" fn amdopt_compiler_new(
    chip: *const c_char,
    level: u32,
    flags: u32,
    rules: *const c_char,
    result: *mut *mut Compiler,
) -> *mut Message {
    create(result, || {
        let Some(&level) = [Level::O0, Level::O1, Level::O2, Level::O3].get(level as usize) else {
            return misuse("the level is 0, 1, 2 or 3");
        };
        if flags & !(LINE_TABLES | UNIFORM_BLOCKS) != 0 {
            return misuse("a flag is unknown to this release");
        }
        let mut compiler = Compiler::new(text(chip, "chip")?)?.with_level(level);
        if flags & LINE_TABLES != 0 {
            compiler = compiler.with_line_tables();
        }
        if flags & UNIFORM_BLOCKS != 0 {
            compiler = compiler.with_uniform_blocks();
        }
        Ok(if rules.is_null() { compiler } else { compiler.with_rules(text(rules, "rules")?)? })
    })
}

#[unsafe(no_mangle)]
extern "C" fn amdopt_compile(
    compiler: Option<&Compiler>,
    loader: u32,
    sources: *const Source,
    count: usize,
    result: *mut *mut Handle,
) -> *mut Message {
    create(result, || {
        let input = |&Source { name, bytes, size }: &Source| {
            Ok(Input::File { name: text(name, "name")?, contents: array(bytes, size, "bytes")? })
        };
        let inputs = array(sources, count, "sources")?.iter().map(input).collect::<Result<Vec<_>>>()?;
        let compiler = present(compiler, "compiler")?;
        let object = match (loader, &inputs[..]) {
            (0, &[only]) => compiler.compile(only),
            (1, &[only]) => compiler.compile_for_clover(only),
            (2, shaders) => compiler.compile_for_gx2(shaders),
            (0 | 1, _) => return misuse("this loader takes one source"),
            _ => return misuse("the loader is unknown to this release"),
        };
        Ok(object?.into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn amdopt_object_load(bytes: *const u8, size: usize, result: *mut *mut Handle) -> *mut Message {
    // An ELF file is read in place, so it needs a vector's alignment.
    create(result, || Ok(Object::load(&Vec::from(array(bytes, size, "bytes")?))?.into()))
}

impl Handle {
    fn file(&self, kind: u32) -> Result<Option<&[u8]>> {
        fn before_zero(text: &str) -> &[u8] {
            &text.as_bytes()[..text.len() - 1]
        }
        Ok(match kind {
            0 => Some(self.object.elf()),
            1 => self.object.hsaco(),
            2 => self.object.clover(),
            3 => self.object.gsh(),
            4 => {
                let assembly = self.assembly.get_or_init(|| Ok(self.object.assembly()? + "\0"));
                Some(before_zero(assembly.as_ref().map_err(Error::clone)?))
            }
            5 => self.reflection.as_deref().map(before_zero),
            _ => return misuse("the file is unknown to this release"),
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn amdopt_object_file(
    handle: Option<&Handle>,
    kind: u32,
    bytes: *mut *const u8,
    size: *mut usize,
) -> *mut Message {
    call(|| {
        present((!bytes.is_null() && !size.is_null()).then_some(()), "the result")?;
        let outcome = present(handle, "object").and_then(|handle| handle.file(kind));
        let file = outcome.as_ref().ok().copied().flatten();
        // SAFETY: each points to one of its type.
        unsafe {
            bytes.write(file.map_or(null(), <[u8]>::as_ptr));
            size.write(file.map_or(0, <[u8]>::len));
        }
        outcome.map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn amdopt_object_kernel(handle: Option<&Handle>, index: usize) -> Option<&KernelRecord> {
    handle?.kernels.get(index)
}

#[unsafe(no_mangle)]
extern "C" fn amdopt_object_warning(handle: Option<&Handle>, index: usize) -> Option<&Message> {
    handle?.warnings.get(index)
}

#[unsafe(no_mangle)]
extern "C" fn amdopt_launch(
    handle: Option<&Handle>,
    kernel: *const c_char,
    axes: usize,
    global_size: *const u32,
    local_size: *const u32,
    arguments: *const LaunchArgument,
    count: usize,
) -> *mut Message {
    call(|| {
        let given = array(arguments, count, "arguments")?.to_vec();
        check_apart(&given)?;
        // The launch works on copies, since C's pointers may point into each other.
        let copy = |own: &LaunchArgument| {
            Ok(if own.has_bytes() { array(own.bytes, own.size, "bytes")?.to_vec() } else { Vec::new() })
        };
        let mut copies = given.iter().map(copy).collect::<Result<Vec<_>>>()?;
        let arguments = given.iter().zip(&mut copies).map(|(own, bytes)| match (own.kind, u32::try_from(own.size)) {
            (LaunchArgument::BUFFER, _) => Ok(Argument::Buffer(bytes)),
            (LaunchArgument::NULL, _) => Ok(Argument::Null),
            (LaunchArgument::LOCAL, size) => Ok(Argument::Local(size.unwrap_or(u32::MAX))),
            (LaunchArgument::VALUE, _) => Ok(Argument::Value(bytes)),
            _ => misuse("the kind of an argument is unknown to this release"),
        });
        let mut arguments = arguments.collect::<Result<Vec<_>>>()?;
        let (global_size, local_size) =
            (array(global_size, axes, "global_size")?, array(local_size, axes, "local_size")?);
        present(handle, "object")?.object.launch(text(kernel, "kernel")?, global_size, local_size, &mut arguments)?;
        for (own, bytes) in
            given.iter().zip(&copies).filter(|(own, _)| own.kind == LaunchArgument::BUFFER && own.size != 0)
        {
            // SAFETY: a buffer may be written, and has as many bytes as its copy.
            unsafe { own.bytes.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    })
}

/// The simulator gives each buffer memory of its own, so a write to one would not show in another.
fn check_apart(arguments: &[LaunchArgument]) -> Result<()> {
    let buffers = arguments.iter().enumerate().filter(|(_, own)| own.kind == LaunchArgument::BUFFER && own.size != 0);
    let mut spans = Vec::from_iter(buffers.map(|(index, own)| (own.bytes.addr(), own.size, index)));
    spans.sort_unstable();
    match spans.array_windows().find(|[(start, size, _), (next, ..)]| next - start < *size) {
        Some([(.., a), (.., b)]) => Err(Error::Launch(format!("the buffers of arguments {a} and {b} overlap")).into()),
        None => Ok(()),
    }
}
