//! Fat binaries, objects and archives, with no CUDA installed. NVIDIA's packer made the fixtures
//! from the two cubins beside them, which are the truth.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::fs::FileExt;

use cubinscope::load::{LoadError, Module, Options, Tool};
use cubinscope::model::Target;
use proptest::test_runner::TestRunner;

use crate::inputs::{exercise, mutations};
use crate::support::{Folder, fixture, read_with, seeded, with_loader};

const FAT_BINARIES: [&str; 4] = ["plain.fatbin", "lz4.fatbin", "zstd.fatbin", "group.fatbin"];

// Offsets in a fat binary whose first entry follows its 16-byte header.
const ENTRY_KIND: usize = 16;
const ENTRY_HEADER_SIZE: usize = 20;
const ENTRY_PAYLOAD_SIZE: usize = 24;
const ENTRY_COMPRESSED_SIZE: usize = 32;
const ENTRY_PLAIN_SIZE: usize = 72;
const GROUP_COUNT: usize = 80;

fn packed(name: &str) -> Vec<u8> {
    std::fs::read(fixture(&format!("fat/{name}"))).unwrap()
}

fn cubin(arch: &str) -> Vec<u8> {
    std::fs::read(fixture(&format!("walk.{arch}.cubin"))).unwrap()
}

fn patched(name: &str, offset: usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = packed(name);
    bytes[offset..offset + patch.len()].copy_from_slice(patch);
    bytes
}

fn first_payload(name: &str) -> usize {
    ENTRY_KIND + usize::from(packed(name)[ENTRY_HEADER_SIZE])
}

/// Every tool fails, so a result owes nothing to one.
fn without_tools(arch: Option<&str>) -> Options {
    Options {
        arch: arch.and_then(Target::parse),
        tools: Tool::ALL.map(|tool| (tool, "false".into())).into(),
        ..Options::default()
    }
}

/// For sm_86, with a stand-in for nvdisasm that prints the fixture's listing.
fn with_nvdisasm(folder: &Folder) -> Options {
    let script = format!("cat '{}'", fixture("walk.sm_86.nvdisasm.sass").display());
    let mut options = without_tools(Some("sm_86"));
    options
        .tools
        .insert(Tool::Nvdisasm, folder.script("nvdisasm", &script).into());
    options
}

fn list(bytes: Vec<u8>, options: &Options) -> Result<Module, LoadError> {
    with_loader(options, |loader| loader.open_bytes("k", bytes))
}

fn open(path: &str, options: &Options) -> Module {
    with_loader(options, |loader| {
        loader.open(path.as_ref(), &mut Vec::new())
    })
    .unwrap()
}

fn error_of(bytes: Vec<u8>, arch: Option<&str>) -> String {
    list(bytes, &without_tools(arch)).unwrap_err().to_string()
}

/// `k#1 sm_52` for each kernel.
fn places(module: &Module) -> Vec<String> {
    let entries = module.kernels.iter();
    entries
        .map(|it| format!("{} {}", it.module, it.target))
        .collect()
}

fn keys(module: &Module) -> Vec<u64> {
    module.kernels.iter().map(|entry| entry.key).collect()
}

#[test]
fn every_packing_lists_the_kernels_of_the_cubins_that_went_in() {
    let options = without_tools(None);
    let expected = ["sm_52", "sm_86"].map(|arch| keys(&list(cubin(arch), &options).unwrap()));
    for name in FAT_BINARIES.into_iter().chain(["walk.o"]) {
        let module = list(packed(name), &options).unwrap();
        assert_eq!(places(&module), ["k#1 sm_52", "k#2 sm_86"], "{name}");
        assert_eq!(keys(&module), expected.concat(), "{name}");
        assert!(module.warnings.is_empty(), "{name}");
    }
}

#[test]
fn reading_a_kernel_unpacks_the_code_that_went_in() {
    let folder = Folder::new();
    let options = with_nvdisasm(&folder);
    let dump = |bytes: Vec<u8>| format!("{:?}", read_with(bytes, &options).unwrap());
    let expected = dump(cubin("sm_86"));
    for name in FAT_BINARIES {
        assert!(dump(packed(name)) == expected, "{name}");
    }
}

#[test]
fn fat_binaries_are_numbered_through_padding_and_archive_members() {
    let options = without_tools(Some("sm_86"));
    let section = [
        packed("group.fatbin"),
        vec![0; 5000],
        packed("lz4.fatbin"),
        vec![0; 3],
    ];
    assert_eq!(
        places(&list(section.concat(), &options).unwrap()),
        ["k#2 sm_86", "k#4 sm_86"]
    );

    // A relocatable object, in which the division is a function of its own, and then a text file,
    // an object of LTO IR, and walk.o.
    let archive = list(packed("libwalk.a"), &without_tools(None)).unwrap();
    assert_eq!(
        places(&archive),
        ["k#1 sm_75", "k#1 sm_75", "k#2 sm_52", "k#3 sm_86"]
    );
    assert!(archive.warnings[0].contains("only LTO IR are left out (1)"));
    assert!(error_of(packed("lto.o"), None).starts_with("it holds only LTO IR"));
}

#[test]
fn other_architectures_are_not_decompressed() {
    let broken = || patched("zstd.fatbin", first_payload("zstd.fatbin"), b"oops");
    assert!(error_of(broken(), None).contains("compressed data is invalid"));
    let module = list(broken(), &without_tools(Some("sm_86"))).unwrap();
    assert_eq!(places(&module), ["k#2 sm_86"]);
    assert_eq!(
        error_of(broken(), Some("sm_70")),
        "no code for sm_70; it holds sm_52, sm_86"
    );
}

#[test]
fn a_cubin_with_no_kernel_is_not_taken_for_a_missing_chip() {
    assert_eq!(
        error_of(packed("no-kernel.fatbin"), Some("sm_80")),
        "it holds no kernels"
    );
}

#[test]
fn the_newest_ptx_that_suits_is_compiled_where_there_is_no_cubin() {
    let folder = Folder::new();
    // It is run as `ptxas -lineinfo -o OUTPUT INPUT -arch=ARCH`, and its error is quoted.
    let ptxas = folder.script("ptxas", "echo $5 $(grep '^.target' \"$4\"); exit 1");
    let compile = |arch: &str| {
        let mut options = without_tools(Some(arch));
        options.tools.insert(Tool::Ptxas, ptxas.clone().into());
        list(packed("walk.o"), &options).unwrap_err().to_string()
    };
    assert_eq!(compile("sm_75"), "ptxas failed:\n-arch=sm_75 .target sm_60");
    assert_eq!(compile("sm_90"), "ptxas failed:\n-arch=sm_90 .target sm_80");
    assert_eq!(
        compile("sm_50"),
        "no code for sm_50; it holds sm_52, sm_86, PTX for sm_60, PTX for sm_80"
    );
}

#[test]
fn an_unknown_kind_of_entry_goes_to_cuobjdump() {
    let unknown = || patched("lz4.fatbin", ENTRY_KIND, &[0x77]);
    let module = list(unknown(), &without_tools(None)).unwrap();
    assert_eq!(places(&module), ["k#1 sm_86"]);
    assert!(module.warnings[0].contains("unknown kind"));

    let folder = Folder::new();
    let script = format!(
        "cp '{}' z.cubin; cp '{}' a.cubin; printf 'Extracting ELF file %s\\n' '1: z.cubin' '2: a.cubin'",
        fixture("walk.sm_52.cubin").display(),
        fixture("walk.sm_86.cubin").display()
    );
    let mut options = without_tools(None);
    options
        .tools
        .insert(Tool::Cuobjdump, folder.script("cuobjdump", &script).into());
    let module = list([unknown(), packed("zstd.fatbin")].concat(), &options).unwrap();
    assert_eq!(
        places(&module),
        ["k#1 sm_52", "k#2 sm_86", "k#3 sm_52", "k#4 sm_86"]
    );
    assert!(module.warnings.is_empty());
}

#[test]
fn damage_is_named() {
    const ELF_SECTION_COUNT: usize = 60;
    let lz4 = |offset, patch: &[u8]| patched("lz4.fatbin", offset, patch);
    let section_count = first_payload("plain.fatbin") + ELF_SECTION_COUNT;
    let cases = [
        (
            lz4(ENTRY_HEADER_SIZE, &[0]),
            "at byte 16: an entry's header is too short",
        ),
        (
            lz4(ENTRY_PAYLOAD_SIZE, &[0xff; 8]),
            "an entry runs past the end",
        ),
        (
            lz4(ENTRY_COMPRESSED_SIZE, &[0xff; 4]),
            "longer than its entry",
        ),
        (lz4(ENTRY_PLAIN_SIZE, &[0xff; 2]), "not of its stated size"),
        (lz4(ENTRY_PLAIN_SIZE, &[1, 0]), "not of its stated size"),
        (
            lz4(ENTRY_PLAIN_SIZE, &[0xff; 8]),
            "after decompression, is 1 GiB",
        ),
        (
            [packed("lz4.fatbin"), vec![7; 16]].concat(),
            "the magic number is missing",
        ),
        (
            patched("plain.fatbin", section_count, &[0xff]),
            "cubin 1: cut short",
        ),
        // One member more than the group has headers for.
        (patched("group.fatbin", GROUP_COUNT, &[3]), "unknown kind"),
    ];
    for (bytes, cause) in cases {
        let error = error_of(bytes, None);
        assert!(error.contains(cause), "{error}");
    }

    let one_gib = patched(
        "zstd.fatbin",
        ENTRY_PLAIN_SIZE,
        &(1_u64 << 30).to_le_bytes(),
    );
    assert!(error_of(one_gib.repeat(65), None).contains("64 GiB"));
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    for name in ["zstd.fatbin", "group.fatbin", "walk.o", "libwalk.a"] {
        let whole = packed(name);
        for length in [whole.len() / 3, whole.len() - 2] {
            let error = error_of(whole[..length].to_vec(), None);
            assert!(
                error.starts_with(&format!("cut short at byte {length}")),
                "{name}: {error}"
            );
        }
    }
}

#[test]
fn a_large_file_is_read_on_demand_and_a_rewrite_is_noticed() {
    let folder = Folder::new();
    let options = with_nvdisasm(&folder);
    let object = packed("walk.o");
    let path = folder.write("large.o", &object);
    let file = File::options().write(true).open(&path).unwrap();
    // Nothing refers to the zeros after the object, so they are never read.
    let size = 5 << 30;
    file.set_len(size).unwrap();
    let read = |module: &Module| with_loader(&options, |loader| loader.read(&module.kernels[0]));

    let module = open(&path, &options);
    file.write_all_at(&vec![1; object.len()], 0).unwrap();
    assert!(matches!(read(&module), Err(LoadError::Changed)));
    file.set_len(0).unwrap();
    assert!(matches!(read(&module), Err(LoadError::Changed)));

    file.write_all_at(&object, 0).unwrap();
    file.set_len(size).unwrap();
    assert_eq!(read(&module).unwrap().name, "walk");
    assert_eq!(open(&path, &options).key(), module.key());

    // The cubin was decompressed a moment ago, so the file is not needed.
    file.set_len(0).unwrap();
    assert_eq!(read(&module).unwrap().name, "walk");
}

#[test]
fn a_large_file_whose_cubins_have_moved_is_another_module() {
    let folder = Folder::new();
    let [before, after] = ["walk.o", "zstd.fatbin"].map(|name| {
        let path = folder.write("large", packed(name));
        // A fat binary with no entries, far behind the first.
        let empty = [&packed("plain.fatbin")[..8], &[0; 8]].concat();
        let file = File::options().write(true).open(&path).unwrap();
        file.write_all_at(&empty, 64 << 20).unwrap();
        open(&path, &without_tools(None))
    });
    assert_eq!(keys(&before), keys(&after));
    assert_ne!(before.key(), after.key());
}

#[test]
fn mutated_containers_are_read_or_refused() {
    let folder = Folder::new();
    let options = with_nvdisasm(&folder);
    for name in FAT_BINARIES.into_iter().chain(["walk.o", "libwalk.a"]) {
        let outcomes = RefCell::new(BTreeSet::new());
        let result = TestRunner::new(seeded(150)).run(&mutations(packed(name)), |bytes| {
            outcomes.borrow_mut().insert(exercise(bytes, &options));
            Ok(())
        });
        assert!(result.is_ok(), "{name}: {:.300}", format!("{result:?}"));
        assert_eq!(
            outcomes.borrow().len(),
            2,
            "{name}: some must be read, and some refused"
        );
    }
}

#[test]
fn no_byte_of_a_header_can_cause_a_panic() {
    const HEADER_BYTES: usize = 256;
    let options = without_tools(None);
    for name in ["lz4.fatbin", "group.fatbin"] {
        let mut refused = 0;
        for offset in 0..HEADER_BYTES {
            for byte in [0, 0x80, 0xff] {
                if list(patched(name, offset, &[byte]), &options).is_err() {
                    refused += 1;
                }
            }
        }
        assert!((1..3 * HEADER_BYTES).contains(&refused), "{name}");
    }
}
