//! Loads, stores, atomics and cache operations.

use super::row::{Path, Row, Traits};
use crate::machine::AmdFamily::{Gfx11, Gfx12_5};
use crate::model::Effect::{self, Atomic, Collective, Fence, Load, Pinned, Store};
use crate::model::Space::{Generic, Global, Local, ReadOnly, Shared};
use crate::model::Unit;

/// A store has no result, and an atomic has one only where its name or a modifier asks for it.
const fn memory(path: Path, effect: Effect) -> Row {
    let row = Row::family(Unit::Memory, effect).path(path);
    match effect {
        Store(_) | Atomic(_) | Fence => row.with(Traits::NO_RESULT),
        _ => row,
    }
}

const fn per_lane(path: Path, effect: Effect) -> Row {
    memory(path, effect).with(Traits::READS_EXEC)
}

const fn scalar(effect: Effect) -> Row {
    memory(Path::ScalarMemory, effect)
}

const fn vector(effect: Effect) -> Row {
    per_lane(Path::VectorMemory, effect)
}

const fn lds(effect: Effect) -> Row {
    per_lane(Path::Lds, effect)
}

const CACHE: Row = memory(Path::Uncounted, Fence);
const INTO_LDS: Effect = Effect::Copy(Global, Shared);
const OUT_OF_LDS: Effect = Effect::Copy(Shared, Global);
const VECTOR_CACHE: Row = CACHE
    .with(Traits::NO_OPERANDS)
    .does("write back or invalidate a cache");
const ASYNC_LOAD: Row = per_lane(Path::Asynchronous, INTO_LDS)
    .with(Traits::DATA_FIRST)
    .telltale(Gfx12_5)
    .does("copy from global memory to LDS, in the background");

const SCALAR_LOAD: Row = scalar(Load(ReadOnly)).does("load scalars through the constant cache");
const GLOBAL_LOAD: Row = vector(Load(Global)).does("load from global memory");
const GLOBAL_STORE: Row = vector(Store(Global)).does("store to global memory");
const GLOBAL_ATOMIC: Row = vector(Atomic(Global)).does("update global memory atomically");
const STACK_LOAD: Row = vector(Load(Local)).does("load from the lane's stack");
const IMAGE_LOAD: Row = GLOBAL_LOAD.unit(Unit::Texture).does("read an image");
const LDS_LOAD: Row = lds(Load(Shared)).does("load from LDS");
const LDS_STORE: Row = lds(Store(Shared)).does("store to LDS");
const LDS_ATOMIC: Row = lds(Atomic(Shared)).does("update LDS atomically");
/// An atomic that always returns a value.
const LDS_COUNT: Row = Row::family(Unit::Memory, Atomic(Shared))
    .path(Path::Lds)
    .with(Traits::READS_EXEC);

#[rustfmt::skip]
pub const SCALAR: &[Row] = &[
    SCALAR_LOAD.named("s_load s_buffer_load s_scratch_load"),
    SCALAR_LOAD.named("s_load_b32 s_load_b64 s_load_b96 s_load_b128 s_load_b256 s_load_b512").telltale(Gfx11),
    scalar(Store(Global)).op("s_store s_buffer_store s_scratch_store", "store scalars"),
    scalar(Atomic(Global)).op("s_atomic s_buffer_atomic", "update memory atomically, once for the wave").with(Traits::RETURNS_IN_PLACE),
    scalar(Pinned).op("s_memtime s_memrealtime", "read a clock"),
    CACHE.op("s_dcache s_icache s_gl1 s_prefetch s_buffer_prefetch s_atc", "prefetch, write back or invalidate a scalar cache"),
];

#[rustfmt::skip]
pub const VECTOR: &[Row] = &[
    GLOBAL_LOAD.named("global_load"),
    GLOBAL_LOAD.named("global_load_b32 global_load_b64 global_load_b96 global_load_b128 global_load_block").telltale(Gfx11),
    GLOBAL_LOAD.named("tbuffer_load"),
    GLOBAL_LOAD.named("buffer_load").with(Traits::MAY_USE_STACK),
    GLOBAL_LOAD.named("global_load_lds buffer_load_lds").effect(INTO_LDS),
    GLOBAL_LOAD.op("cluster_load", "load from global memory, for the workgroups that M0 names").with(Traits::READS_M0).telltale(Gfx12_5),
    ASYNC_LOAD.named("global_load_async"),
    ASYNC_LOAD.named("cluster_load_async").with(Traits::READS_M0),
    per_lane(Path::Asynchronous, OUT_OF_LDS).op("global_store_async", "copy from LDS to global memory, in the background").telltale(Gfx12_5),
    memory(Path::Tensor, INTO_LDS).op("tensor_load", "copy a tile from global memory to LDS, in the background").telltale(Gfx12_5),
    memory(Path::Tensor, OUT_OF_LDS).op("tensor_store", "copy a tile from LDS to global memory, in the background").telltale(Gfx12_5),
    CACHE.op("tensor_save", "save the state of the copies of tiles"),
    CACHE.op("tensor_stop", "stop the copies of tiles").with(Traits::NO_OPERANDS),
    per_lane(Path::Uncounted, Fence).op("global_prefetch flat_prefetch", "fetch memory into a cache"),
    GLOBAL_STORE.named("global_store"),
    GLOBAL_STORE.named("global_store_addtid").with(Traits::NO_ADDRESS),
    GLOBAL_STORE.named("tbuffer_store").with(Traits::DATA_FIRST),
    GLOBAL_STORE.named("buffer_store").with(Traits::MAY_USE_STACK).with(Traits::DATA_FIRST),
    GLOBAL_ATOMIC.named("global_atomic"),
    GLOBAL_ATOMIC.named("buffer_atomic image_atomic").with(Traits::RETURNS_IN_PLACE).with(Traits::DATA_FIRST),
    per_lane(Path::Flat, Load(Generic)).op("flat_load", "load from a flat address"),
    per_lane(Path::Flat, Store(Generic)).op("flat_store", "store to a flat address"),
    per_lane(Path::Flat, Atomic(Generic)).op("flat_atomic", "update a flat address atomically"),
    STACK_LOAD.named("scratch_load"),
    STACK_LOAD.named("scratch_load_lds").effect(INTO_LDS),
    vector(Store(Local)).op("scratch_store", "store to the lane's stack"),
    IMAGE_LOAD.named("image_load image_get"),
    IMAGE_LOAD.named("image_sample image_gather4 image_gather4h image_get_lod image_msaa_load").path(Path::Sampler),
    IMAGE_LOAD.named("image_bvh image_bvh8 image_bvh64").path(Path::RayTracing),
    GLOBAL_STORE.op("image_store", "write an image").unit(Unit::Texture),
    VECTOR_CACHE.named("buffer_wbinvl1 buffer_invl2 buffer_inv global_inv").path(Path::Invalidate),
    VECTOR_CACHE.named("buffer_wbl2 global_wb global_wbinv").path(Path::WriteBack),
    VECTOR_CACHE.named("buffer_gl0 buffer_gl1"),
    per_lane(Path::Export, Fence).op("exp export", "export values to the graphics pipeline"),
];

#[rustfmt::skip]
pub const LDS: &[Row] = &[
    LDS_LOAD.named("ds_read ds_read2 ds_read2st64 ds_load"),
    LDS_LOAD.named("ds_read_addtid ds_load_addtid").with(Traits::READS_M0),
    LDS_STORE.named("ds_write ds_write2 ds_write2st64 ds_store"),
    LDS_STORE.named("ds_write_addtid ds_store_addtid").with(Traits::READS_M0).with(Traits::NO_ADDRESS),
    LDS_ATOMIC.named("ds_add ds_sub ds_rsub ds_inc ds_dec ds_min ds_max ds_and ds_or ds_xor ds_mskor ds_wrap ds_cond_sub ds_pk_add"),
    LDS_ATOMIC.named("ds_cmpst ds_cmpstore ds_wrxchg ds_wrxchg2 ds_wrxchg2st64 ds_storexchg ds_condxchg32"),
    LDS_COUNT.op("ds_append ds_consume ds_ordered_count", "count the active lanes into LDS").with(Traits::READS_M0),
    LDS_ATOMIC.op("ds_atomic_barrier", "arrive at a barrier in LDS"),
    per_lane(Path::Asynchronous, Atomic(Shared)).op("ds_atomic_async", "arrive at a barrier in LDS, once the earlier asynchronous loads are done"),
    LDS_COUNT.op("ds_bvh_stack", "push and pop the nodes that a ray has yet to visit").with(Traits::TWO_RESULTS).with(Traits::TIED),
    lds(Collective).op("ds_swizzle ds_permute ds_bpermute", "move values between lanes through the LDS crossbar"),
    lds(Fence).op("ds_gws ds_nop", "synchronise workgroups").with(Traits::READS_M0),
    // These are waited for inside an interpolation, which is not followed.
    per_lane(Path::Uncounted, Load(Shared)).op("lds_param_load lds_direct_load ds_param_load ds_direct_load",
        "load a pixel's attribute, or one word, from LDS").with(Traits::READS_M0),
];
