//! The drivers' libraries, whose functions ours of the same names hide.

use std::ffi::{CStr, CString, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

/// It is never closed.
#[derive(Clone, Copy)]
pub struct Library(NonNull<c_void>);

// SAFETY: the dynamic linker's handles belong to no thread.
unsafe impl Send for Library {}
// SAFETY: the dynamic linker locks for itself.
unsafe impl Sync for Library {}

impl Library {
    pub fn open(path: &Path) -> Option<Library> {
        Library::with_flags(path, libc::RTLD_LAZY)
    }

    /// `RTLD_NEXT` would miss one that came with a plug-in, as every OpenCL runtime does.
    pub fn loaded(soname: &str) -> Option<Library> {
        Library::with_flags(Path::new(soname), libc::RTLD_LAZY | libc::RTLD_NOLOAD)
    }

    fn with_flags(path: &Path, flags: i32) -> Option<Library> {
        let path = CString::new(path.as_os_str().as_bytes()).ok()?;
        // SAFETY: the path is a C string, and the library is one that the runtime loads in any case.
        NonNull::new(unsafe { libc::dlopen(path.as_ptr(), flags) }).map(Library)
    }

    /// # Safety
    ///
    /// `F` must be the type of a pointer to that function.
    pub unsafe fn function<F>(self, name: &str) -> Option<F> {
        // SAFETY: the caller vouches for the type.
        self.address_of(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }

    fn address_of(self, name: &str) -> Option<NonNull<c_void>> {
        let name = CString::new(name).ok()?;
        // SAFETY: the handle is open, and the name is a C string.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) })
    }

    /// The file that defines a symbol.
    pub fn file_of(self, name: &str) -> Option<PathBuf> {
        let mut info = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
        // SAFETY: on success `dladdr` has filled the record, whose path is a C string.
        let path = unsafe {
            (libc::dladdr(self.address_of(name)?.as_ptr(), info.as_mut_ptr()) != 0).then_some(())?;
            CStr::from_ptr(info.assume_init().dli_fname)
        };
        Some(OsStr::from_bytes(path.to_bytes()).into())
    }
}

/// Calls the function that the one at hand hides, and gives nothing if its library is not loaded.
macro_rules! call_hidden {
    ($soname:expr, $name:ident($($argument:ident: $type:ty),*)) => {
        // SAFETY: it has the signature of ours, and gets the arguments that ours was given.
        $crate::preload::ffi::library::Library::loaded($soname).and_then(|library| unsafe {
            library.function::<unsafe extern "C" fn($($type),*) -> i32>(stringify!($name)).map(|own| own($($argument),*))
        })
    };
}

pub(crate) use call_hidden;
