//! The bytes of a string, which Julia allocates first and fills in afterwards.

use std::ops::Deref;
use std::ptr::NonNull;

/// An owned slice. It is held by a raw pointer, so that [`Self::overwrite`] may write through a shared reference.
pub struct Bytes(NonNull<[u8]>);

// SAFETY: it owns its bytes like a `Box`, and the caller of `overwrite` rules out concurrent access.
unsafe impl Send for Bytes {}
// SAFETY: as above.
unsafe impl Sync for Bytes {}

impl Bytes {
    /// `None` if `new` does not fit.
    ///
    /// # Safety
    ///
    /// No other thread may use these bytes, and no slice borrowed from them may be alive.
    pub unsafe fn overwrite(&self, offset: usize, new: &[u8]) -> Option<()> {
        // SAFETY: the pointer came from a `Box`, and the caller promises exclusive access.
        let bytes = unsafe { &mut *self.0.as_ptr() };
        bytes.get_mut(offset..)?.get_mut(..new.len())?.copy_from_slice(new);
        Some(())
    }
}

impl<T: Into<Box<[u8]>>> From<T> for Bytes {
    fn from(bytes: T) -> Self {
        Self(NonNull::from(Box::leak(bytes.into())))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the pointer came from a `Box` that only `drop` frees.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `Box::leak`, and is not used again.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
