//! Has the system's allocator give large blocks back when they are freed.

/// Once glibc has freed a large block, it keeps all later ones up to that size, apart for each
/// thread. With password hashes and tallies of clicks, what it keeps nearly doubles a busy server's
/// memory. Fixed thresholds stop this; see mallopt(3).
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "only a C function sets this")]
pub fn return_large_blocks() {
    const LARGE_BYTES: libc::c_int = 1 << 20;
    for threshold in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: it takes only numbers, and changes nothing for the blocks that are in use.
        unsafe { libc::mallopt(threshold, LARGE_BYTES) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn return_large_blocks() {}
