//! Hands a file to the reader of its format, which lists its kernels.

use std::io;
use std::path::{Path, PathBuf};

use super::binary::amd::{bundle, code_object};
use super::binary::host::{self, CudaSection, DeviceSections};
use super::binary::nvidia::container;
use super::binary::nvidia::cubin::Cubin;
use super::binary::offloading;
use super::binary::zip;
use super::context::Context;
use super::error::LoadError;
use super::file::{display_name, read_bytes, read_source};
use super::format::{Format, HASH_BYTES};
use super::input::Input;
use super::listing::amd;
use super::listing::margins;
use super::listing::sass::{index, line};
use super::listing::text::{decode_listing, is_binary, lines};
use super::module::Module;
use super::profile;
use super::tools::compile::{self, PtxBuild};
use crate::model::Target;

/// `path` is the input's file, if it has one. Adds the files that a source includes to `depends_on`.
pub fn by_content(
    context: &Context,
    name: &str,
    input: Input,
    path: Option<&Path>,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Module, LoadError> {
    if input.len() == 0 {
        return Err(LoadError::Empty);
    }
    match input.format()? {
        Format::Cubin => Ok(Module::of_cubin(name, Cubin::parse(input.into_bytes()?)?)),
        Format::CodeObject => {
            open_code_object(context, name, &input.into_bytes()?, path, depends_on)
        }
        Format::Bundle => bundle::open(context, name, &input.into_bytes()?),
        Format::Host | Format::Archive => open_host(context, name, input),
        Format::ThinArchive => {
            let path = path.ok_or(LoadError::ThinArchiveWithNoPath)?;
            open_thin_archive(context, name, &input.into_bytes()?, path, depends_on)
        }
        Format::FatBinary => {
            let whole = CudaSection {
                bytes: 0..input.len(),
                is_relocatable: false,
            };
            container::open(context, name, input, &[whole])
        }
        Format::Report => profile::ncu::list::open(context, name, input),
        Format::Zstandard => profile::ncu::list::open_compressed(context, name, input),
        Format::Zip => open_zip(context, name, input.into_bytes()?),
        Format::Hashed => {
            let binary = input.into_bytes()?.split_off(HASH_BYTES);
            by_content(context, name, Input::Memory(binary), None, depends_on)
        }
        Format::Text => open_text(
            context,
            name,
            decode_listing(input.into_bytes()?),
            path,
            depends_on,
        ),
    }
}

/// Compiles a `.cu` file, and adds its headers to `depends_on`.
pub fn cuda_source(
    context: &Context,
    path: &Path,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Module, LoadError> {
    let name = display_name(path);
    let mut module = Module::empty(&name);
    for cubin in compile::cuda(context, path, depends_on)? {
        module.append(Module::of_cubin(&name, Cubin::parse(cubin)?));
    }
    let has_template = |file: &Path| {
        let text = read_source(file).unwrap_or_default();
        text.split([';', '{', '}'])
            .any(|it| it.contains("template") && it.contains("__global__"))
    };
    if module.kernels.is_empty()
        && (has_template(path) || depends_on.iter().any(|it| has_template(it)))
    {
        return Err(LoadError::OnlyTemplates);
    }
    Ok(module)
}

/// One binary can hold code from nvcc, from hipcc and from clang.
fn open_host(context: &Context, name: &str, input: Input) -> Result<Module, LoadError> {
    let sections = DeviceSections::of(&input)?;
    if sections.is_empty() {
        return Err(LoadError::CpuBinary);
    }
    let mut parts = Vec::new();
    let mut buffer = Vec::new();
    for section in sections.offloading {
        for image in offloading::images(input.read(section, &mut buffer)?)? {
            let image_name = format!("{name}#offload{}", parts.len() + 1);
            let part = open_image(context, &image_name, image);
            parts.push((image_name, part));
        }
    }
    if sections.has_hip {
        let part = bundle::open(context, name, input.read(0..input.len(), &mut buffer)?);
        parts.push(("its HIP code".into(), part));
    }
    if !sections.cuda.is_empty() {
        let part = container::open(context, name, input, &sections.cuda);
        parts.insert(0, ("its CUDA code".into(), part));
    }
    Module::of_parts(name, parts)
}

fn open_image(context: &Context, name: &str, image: &[u8]) -> Result<Module, LoadError> {
    match Format::of(image) {
        Format::Cubin | Format::FatBinary | Format::CodeObject => by_content(
            context,
            name,
            Input::Memory(image.into()),
            None,
            &mut Vec::new(),
        ),
        _ => Err(LoadError::NotMachineCode),
    }
}

fn open_zip(context: &Context, name: &str, archive: Vec<u8>) -> Result<Module, LoadError> {
    let mut parts = Vec::new();
    zip::for_each_binary(archive, |member, bytes| {
        context.check_cancelled()?;
        let member = format!("{name}({member})");
        context.report(format!("reading {member}"));
        match bytes
            .and_then(|it| by_content(context, &member, Input::Memory(it), None, &mut Vec::new()))
        {
            Err(LoadError::CpuBinary) => {}
            part => parts.push((member, part)),
        }
        Ok(())
    })?;
    if parts.is_empty() {
        return Err(LoadError::EmptyZip);
    }
    Module::of_parts(name, parts)
}

/// Adds the members to `depends_on`.
fn open_thin_archive(
    context: &Context,
    name: &str,
    archive: &[u8],
    path: &Path,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Module, LoadError> {
    let mut parts = Vec::new();
    for member in host::thin_members(archive, path)? {
        let member_name = format!("{name}({})", display_name(&member));
        let input = if member.is_file() {
            Input::open(&member)
        } else {
            Err(io::Error::other(format!("its member {} is missing", member.display())).into())
        };
        let part = input.and_then(|input| open_host(context, &member_name, input));
        match part {
            Err(LoadError::CpuBinary) => {}
            part => parts.push((member_name, part)),
        }
        depends_on.push(member);
    }
    if parts.is_empty() {
        return Err(LoadError::CpuBinary);
    }
    Module::of_parts(name, parts)
}

/// Triton leaves its listing beside each code object. It stands in where LLVM is missing or too old.
fn open_code_object(
    context: &Context,
    name: &str,
    bytes: &[u8],
    path: Option<&Path>,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Module, LoadError> {
    let result = code_object::open(context, name, bytes);
    let problem = match &result {
        Ok(module) if module.has_refused_words => "llvm-objdump could not decode all of it".into(),
        Err(error @ (LoadError::NoTool(_) | LoadError::ToolTooOld { .. })) => error.to_string(),
        _ => return result,
    };
    let Some(listing) = path
        .map(|it| it.with_extension("amdgcn"))
        .filter(|it| it.is_file())
    else {
        return result;
    };
    let text = decode_listing(read_bytes(&listing)?);
    depends_on.push(listing.clone());
    match amd::open::open(context, name, &text, Some(&listing), depends_on) {
        Ok(mut module) if module.is_whole() && code_object::has_kernels_of(bytes, &module) => {
            module.warnings.push(format!(
                "{} is read in place of {name}: {problem}",
                display_name(&listing)
            ));
            Ok(module)
        }
        _ => result,
    }
}

fn open_text(
    context: &Context,
    name: &str,
    text: String,
    path: Option<&Path>,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Module, LoadError> {
    let arch = context.options.arch;
    if is_binary(&text) {
        Err(LoadError::UnknownBinary)
    } else if compile::is_ptx(&text) {
        let build = PtxBuild {
            arch: arch.or(compile::ptx_target(&text)),
            is_relocatable: false,
        };
        let cubin = Cubin::parse(compile::ptx(context, name, &text, build)?)?;
        Ok(Module::of_cubin(name, cubin))
    } else if profile::trace::is_trace(&text) {
        profile::trace::open(name, &text, path, arch)
    } else if profile::csv::is_profile(&text) {
        profile::export::open(name, &text, arch)
    } else {
        let paste = margins::strip(text);
        let mut module = if is_amd(&paste.text, arch) {
            amd::open::open(context, name, &paste.text, path, depends_on)?
        } else {
            open_sass_listing(name, paste.text, arch)?
        };
        module.warnings.extend(paste.warning);
        Ok(module)
    }
}

/// The first instruction decides whose listing it is. Raw words are AMD's where `--arch` says so.
fn is_amd(text: &str, arch: Option<Target>) -> bool {
    for (_, line) in lines(text) {
        if is_surely_sass(line) {
            return false;
        }
        if amd::line::is_telltale(line) {
            return true;
        }
    }
    arch.is_some_and(Target::is_amd) && text.contains(".long")
}

fn is_surely_sass(line: &str) -> bool {
    if !line.contains("/*") && !line.starts_with("[B") {
        return false;
    }
    match line::classify(line) {
        line::Line::Instruction(found) => found.address.is_some() || found.has_terminator,
        _ => false,
    }
}

/// `arch` is the target of the kernels for which the listing states none.
fn open_sass_listing(name: &str, text: String, arch: Option<Target>) -> Result<Module, LoadError> {
    let mut sections = index::sections(&text);
    if sections.is_empty() {
        return Err(LoadError::not_code(&text));
    }
    let arch = arch.filter(|arch| !arch.is_amd());
    for section in &mut sections {
        section.target = section.target.or(arch);
    }
    Ok(Module::of_sass(name, text, &sections))
}
