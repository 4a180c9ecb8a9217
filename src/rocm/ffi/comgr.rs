//! AMD's code object manager, version 2, as `amd_comgr.h` declares it. Its handles are pointers that we never follow.

use crate::preload::ffi::library::{Library, call_hidden};
use crate::preload::{Settings, stop};
use crate::rocm::codegen::Request;
use crate::rocm::shim::shim;
use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::OnceLock;

const SONAME: &str = "libamd_comgr.so.2";
/// It numbers its actions anew.
const NEXT_SONAME: &str = "libamd_comgr.so.3";

#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Status(i32);

impl Status {
    pub const ERROR: Status = Status(1);
}

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq)]
pub struct Action(pub u32);

impl Action {
    pub const SOURCE_TO_BITCODE: Action = Action(2);
    pub const TO_RELOCATABLE: Action = Action(6);
    pub const TO_ASSEMBLY: Action = Action(7);
    pub const SOURCE_TO_LINKED_BITCODE: Action = Action(15);
    pub const SOURCE_TO_RELOCATABLE: Action = Action(16);
}

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq)]
pub struct Kind(pub u32);

impl Kind {
    pub const SOURCE: Kind = Kind(1);
    const INCLUDE: Kind = Kind(2);
    const PRECOMPILED_HEADER: Kind = Kind(3);
    pub const LOG: Kind = Kind(5);
    pub const BITCODE: Kind = Kind(6);
    pub const RELOCATABLE: Kind = Kind(7);
}

#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ActionInfo(u64);

#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct DataSet(u64);

/// A copy of one of comgr's data objects.
pub struct Data {
    pub kind: Kind,
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Data {
    pub fn log(text: String) -> Data {
        Data { kind: Kind::LOG, name: "amdopt.log".to_owned(), bytes: text.into_bytes() }
    }
}

pub struct Comgr(Library);

static COMGR: OnceLock<Comgr> = OnceLock::new();

/// Calls `amd_comgr_NAME`, whose parameters have the types of these arguments.
macro_rules! call {
    ($comgr:expr, $name:ident($($argument:expr),*)) => {{
        let name = concat!("amd_comgr_", stringify!($name));
        // SAFETY: each use has the signature in the header, with handles that comgr has made and buffers of the
        // sizes that it is told.
        let status = unsafe {
            $comgr.0.function::<unsafe extern "C" fn($(call!(@type $argument)),*) -> Status>(name).map(|own| own($($argument),*))
        };
        match status.unwrap_or(Status::ERROR) {
            Status(0) => Ok(()),
            status => Err(status),
        }
    }};
    (@type $argument:expr) => { _ };
}

/// Asks for the size, and then for the bytes.
fn sized(get: impl Fn(*mut usize, *mut u8) -> Result<(), Status>) -> Result<Vec<u8>, Status> {
    let mut size = 0;
    get(&raw mut size, null_mut())?;
    let mut bytes = vec![0; size];
    get(&raw mut size, bytes.as_mut_ptr()).map(|()| bytes)
}

fn text(get: impl Fn(*mut usize, *mut u8) -> Result<(), Status>) -> Result<String, Status> {
    Ok(String::from_utf8_lossy(&sized(get)?).trim_end_matches('\0').to_owned())
}

fn c_string(text: &str) -> Result<CString, Status> {
    CString::new(text).map_err(|_| Status::ERROR)
}

impl Comgr {
    pub fn act(&self, action: Action, info: ActionInfo, inputs: DataSet, results: DataSet) -> Result<(), Status> {
        call!(self, do_action(action, info, inputs, results))
    }

    pub fn file(&self) -> Option<PathBuf> {
        self.0.file_of("amd_comgr_do_action")
    }

    pub fn remove(&self, set: DataSet, kind: Kind) -> Result<(), Status> {
        call!(self, data_set_remove(set, kind))
    }

    pub fn isa(&self, info: ActionInfo) -> Result<String, Status> {
        text(|size, bytes| call!(self, action_info_get_isa_name(info, size, bytes)))
    }

    /// They are set either as a list or as one string.
    pub fn options(&self, info: ActionInfo) -> Result<Vec<String>, Status> {
        let mut count = 0usize;
        if call!(self, action_info_get_option_list_count(info, &raw mut count)).is_err() {
            let all = text(|size, bytes| call!(self, action_info_get_options(info, size, bytes)))?;
            return Ok(all.split_whitespace().map(str::to_owned).collect());
        }
        let item =
            |index: usize| text(|size, bytes| call!(self, action_info_get_option_list_item(info, index, size, bytes)));
        (0..count).map(item).collect()
    }

    pub fn contents(&self, set: DataSet, kind: Kind) -> Result<Vec<Data>, Status> {
        let mut count = 0usize;
        call!(self, action_data_count(set, kind, &raw mut count))?;
        let copy = |index: usize| {
            let mut data = 0u64;
            call!(self, action_data_get_data(set, kind, index, &raw mut data))?;
            let name = text(|size, bytes| call!(self, get_data_name(data, size, bytes)));
            // comgr refuses to give the contents of what has none.
            let bytes = sized(|size, bytes| call!(self, get_data(data, size, bytes))).unwrap_or_default();
            call!(self, release_data(data))?;
            Ok(Data { kind, name: name?, bytes })
        };
        (0..count).map(copy).collect()
    }

    /// Sources and their headers.
    pub fn input_files(&self, set: DataSet) -> Result<Vec<Data>, Status> {
        let kinds = [Kind::SOURCE, Kind::INCLUDE, Kind::PRECOMPILED_HEADER].map(|kind| self.contents(set, kind));
        Ok(kinds.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    pub fn add(&self, set: DataSet, Data { kind, name, bytes }: &Data) -> Result<(), Status> {
        let (mut data, name) = (0u64, c_string(name)?);
        if bytes.is_empty() {
            return Ok(());
        }
        call!(self, create_data(*kind, &raw mut data))?;
        let outcome = call!(self, set_data(data, bytes.len(), bytes.as_ptr()))
            .and_then(|()| call!(self, set_data_name(data, name.as_ptr())))
            .and_then(|()| call!(self, data_set_add(set, data)));
        outcome.and(call!(self, release_data(data)))
    }

    /// Runs an action for the chip and the language of `like`, and returns its results of one kind.
    pub fn run(
        &self,
        action: Action,
        like: ActionInfo,
        options: &[String],
        inputs: &[Data],
        wanted: Kind,
        log: &mut String,
    ) -> Result<Vec<Data>, Status> {
        let (mut info, mut sets, mut language) = (ActionInfo(0), [DataSet(0); 2], 0u32);
        let (isa, options) = (c_string(&self.isa(like)?)?, options.iter().map(|option| c_string(option)));
        let options = options.collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();
        let mut run = || {
            call!(self, create_action_info(&raw mut info))?;
            sets.iter_mut().try_for_each(|set| call!(self, create_data_set(&raw mut *set)))?;
            call!(self, action_info_get_language(like, &raw mut language))?;
            call!(self, action_info_set_language(info, language))?;
            call!(self, action_info_set_isa_name(info, isa.as_ptr()))?;
            call!(self, action_info_set_option_list(info, pointers.as_ptr(), pointers.len()))?;
            call!(self, action_info_set_logging(info, true))?;
            inputs.iter().try_for_each(|input| self.add(sets[0], input))?;
            let outcome = self.act(action, info, sets[0], sets[1]);
            self.contents(sets[1], Kind::LOG)?.iter().for_each(|own| *log += &String::from_utf8_lossy(&own.bytes));
            outcome.and_then(|()| self.contents(sets[1], wanted))
        };
        let results = run();
        // What was never made is refused here, and needs no more.
        let _ = (call!(self, destroy_action_info(info)), sets.map(|set| call!(self, destroy_data_set(set))));
        results
    }
}

/// Puts our function before comgr's for a runtime that has yet to open it. comgr is installed beside ROCr.
pub fn come_first(settings: &Settings, rocr: &Path) {
    if !settings.compiles || Library::loaded(SONAME).is_some() {
        return;
    }
    let (own, path) = (rocr.with_file_name(SONAME), settings.folder.join(format!("comgr-{}.so", std::process::id())));
    if !own.exists() && rocr.with_file_name(NEXT_SONAME).exists() {
        refuse_next_version();
    }
    let needed = [&settings.library, &own].map(|library| library.as_os_str().as_bytes());
    if own.exists() && std::fs::write(&path, shim(SONAME, &needed)).is_ok() && Library::open(&path).is_some() {
        Library::open(&own).into_iter().for_each(|library| _ = COMGR.set(Comgr(library)));
    } else {
        crate::preload::warn(&format!(
            "cannot stand in front of {}: it compiles what is built at run time",
            own.display()
        ));
    }
}

fn refuse_next_version() -> ! {
    stop("this runtime compiles with comgr 3, and amdopt knows comgr 2, of ROCm 5 to 6.3. Pass --compiler=runtime")
}

#[unsafe(no_mangle)]
extern "C" fn amd_comgr_do_action(action: Action, info: ActionInfo, inputs: DataSet, results: DataSet) -> i32 {
    let comgr = COMGR.get().or_else(|| Library::loaded(SONAME).map(|library| COMGR.get_or_init(|| Comgr(library))));
    let outcome = match (comgr, Settings::current()) {
        (Some(comgr), Some(settings)) => Request { settings, comgr, action, info, inputs, results }.serve(),
        (Some(comgr), None) => comgr.act(action, info, inputs, results),
        (None, Some(settings)) if settings.compiles => refuse_next_version(),
        (None, _) => {
            let status = call_hidden!(NEXT_SONAME, amd_comgr_do_action(action: Action, info: ActionInfo, inputs: DataSet, results: DataSet));
            return status.unwrap_or(Status::ERROR.0);
        }
    };
    outcome.err().map_or(0, |status| status.0)
}
