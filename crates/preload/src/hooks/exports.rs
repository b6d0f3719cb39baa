//! Giving the hooks their C names.
//!
//! Only a shared object exports them. In the ordinary build they would replace the functions of heft's own process.

/// Exports functions that only call a hook, which is inlined into them.
macro_rules! export {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? => $hook:path;)*) => {$(
        #[allow(dead_code, non_snake_case)]
        #[cfg_attr(shared_object, unsafe(no_mangle))]
        unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            // SAFETY: the hook has the contract of the function that the program has called.
            unsafe { $hook($($argument),*) }
        }
    )*};
}

/// Exports functions whose body is one of the CPU's entry stubs.
macro_rules! export_stubs {
    ($($name:ident => $stub:ident!($($argument:tt)*);)*) => {$(
        #[allow(dead_code)]
        #[unsafe(naked)]
        #[cfg_attr(shared_object, unsafe(no_mangle))]
        unsafe extern "C" fn $name() {
            $stub!($($argument)*)
        }
    )*};
}

/// Exports the hooks that all three libraries have, for the backend `$b`.
macro_rules! export_core_hooks {
    ($b:ty) => {
        const _: () = {
            use core::ffi::{c_int, c_ulong};

            use $crate::hooks::exports::{export, export_stubs};
            use $crate::hooks::malloc::Block;
            use $crate::hooks::{cpp, custom, jumps, libraries, malloc, mmap, sandbox};

            export! {
                malloc(size: usize) -> Block => malloc::malloc::<$b>;
                free(block: Block) => malloc::free::<$b>;
                heft_hook_freeing(block: Block) => custom::freeing::<$b>;
                dlclose(handle: Block) -> c_int => libraries::dlclose::<$b>;
                prctl(option: c_int, first: c_ulong, second: c_ulong, third: c_ulong, fourth: c_ulong) -> c_int
                    => sandbox::prctl::<$b>;
            }
            export_stubs! {
                calloc => call_with_site!(malloc::calloc_at::<$b>, 2);
                realloc => call_with_site!(malloc::realloc_at::<$b>, 2);
                reallocarray => call_with_site!(malloc::reallocarray_at::<$b>, 3);
                posix_memalign => call_with_site!(malloc::posix_memalign_at::<$b>, 3);
                aligned_alloc => call_with_site!(malloc::aligned_alloc_at::<$b>, 2);
                memalign => call_with_site!(malloc::memalign_at::<$b>, 2);
                valloc => call_with_site!(malloc::valloc_at::<$b>, 1);
                pvalloc => call_with_site!(malloc::pvalloc_at::<$b>, 1);
                strdup => call_with_site!(malloc::strdup_at::<$b>, 1);
                strndup => call_with_site!(malloc::strndup_at::<$b>, 2);
                heft_hook_allocated => call_with_site!(custom::allocated_at::<$b>, 2);
                heft_hook_serve => call_with_site!(custom::serve_at::<$b>, 4);
                mmap => call_with_site!(mmap::mmap_at::<$b>, 6);
                mmap64 => call_with_site!(mmap::mmap_at::<$b>, 6);
                mremap => call_with_site!(mmap::mremap_at::<$b>, 5);
                munmap => call_with_site!(mmap::munmap_at::<$b>, 2);
                sbrk => call_with_site!(mmap::sbrk_at::<$b>, 1);
                dlopen => call_then_jump!(libraries::before_dlopen::<$b>);
                syscall => call_then_jump!(sandbox::before_syscall::<$b>);
                longjmp => call_then_jump!(jumps::before_longjmp::<$b, 0>);
                _longjmp => call_then_jump!(jumps::before_longjmp::<$b, 1>);
                siglongjmp => call_then_jump!(jumps::before_longjmp::<$b, 2>);
                __longjmp_chk => call_then_jump!(jumps::before_longjmp::<$b, 3>);
            }
            cpp::for_each_new_form!(cpp::export_new_forms, $b);
            cpp::for_each_delete_form!(cpp::export_delete_forms, $b);
        };
    };
}

pub(crate) use {export, export_core_hooks, export_stubs};
