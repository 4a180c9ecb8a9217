//! Memory that the program and the simulated GPU share.

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::AtomicU64;

pub struct HostMemory {
    start: u64,
    size: u64,
    mapping: Option<MmapRaw>,
}

impl HostMemory {
    /// Zeros, which take room only once they are written.
    pub fn new(size: u64) -> Option<HostMemory> {
        let mapping = MmapRaw::from(MmapOptions::new().len(size as usize).no_reserve_swap().map_anon().ok()?);
        Some(HostMemory { start: mapping.as_mut_ptr().expose_provenance() as u64, size, mapping: Some(mapping) })
    }

    /// # Safety
    ///
    /// The program must keep these bytes mapped for as long as a kernel may use them, as a real driver asks too.
    pub(super) unsafe fn of_program(start: u64, size: u64) -> HostMemory {
        HostMemory { start, size, mapping: None }
    }

    /// Gives its pages back, and keeps its addresses.
    pub fn discard(&mut self) {
        // SAFETY: nothing borrows the contents, which become zeros.
        self.mapping.iter().for_each(|mapping| _ = unsafe { mapping.unchecked_advise(UncheckedAdvice::DontNeed) });
    }

    pub fn start(&self) -> u64 {
        self.start
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    #[inline]
    fn pointer<T>(&self, address: u64, count: usize) -> Option<*mut T> {
        let end = address.checked_sub(self.start)?.checked_add(count as u64)?;
        (end <= self.size).then(|| with_exposed_provenance_mut(address as usize))
    }

    pub fn word(&self, address: u64) -> Option<&AtomicU64> {
        let pointer = self.pointer::<u64>(address, 8).filter(|pointer| pointer.is_aligned())?;
        // SAFETY: it is aligned, and within memory that lives as long as `self`.
        Some(unsafe { AtomicU64::from_ptr(pointer) })
    }

    /// For one access: the caller lets go of it before it asks again.
    #[inline]
    #[allow(clippy::mut_from_ref, reason = "the memory is the program's, and no Rust value owns its contents")]
    pub fn bytes(&self, address: u64, count: usize) -> Option<&mut [u8]> {
        // SAFETY: they are within memory that lives as long as `self`. The program orders its own accesses with a
        // kernel's through queues and signals, whose words we load with acquire and store with release.
        Some(unsafe { std::slice::from_raw_parts_mut(self.pointer(address, count)?, count) })
    }
}
