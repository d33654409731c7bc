//! The cubins of a report, with their sources and the addresses at which their functions ran.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::blocks;
use super::launch::ReportedLaunch;
use super::messages::SourceData;
use crate::load::binary::nvidia::cubin::Cubin;
use crate::load::binary::nvidia::loaded::{self, LoadAddress};
use crate::load::context::Context;
use crate::load::entry::Entry;
use crate::load::error::LoadError;
use crate::load::input::Input;
use crate::load::listing::text::decode_text;
use crate::load::module::Module;
use crate::load::options::{DecoderChoice, Options};
use crate::load::profile::recording::SourceTexts;

/// By their references. One can be used again after its module is unloaded, so each has a list, in
/// the order of the file.
pub struct Modules(FxHashMap<u64, Vec<ReportedModule>>);

impl Modules {
    /// `messages` tells where the report's `SourceData` lie.
    pub fn read(
        context: &Context,
        report_name: &str,
        input: &Input,
        messages: &[Range<u64>],
    ) -> Result<Modules, LoadError> {
        let mut by_reference: FxHashMap<u64, Vec<ReportedModule>> = FxHashMap::default();
        for bytes in messages {
            context.check_cancelled()?;
            let message: SourceData = blocks::decode(input, bytes.clone())?;
            let modules = by_reference.entry(message.reference).or_default();
            if !message.cubin.is_empty() {
                modules.push(ReportedModule {
                    offset: bytes.start,
                    ..ReportedModule::default()
                });
            }
            if let Some(module) = modules.last_mut() {
                let in_module = |error| LoadError::InReportedCubin {
                    offset: bytes.start,
                    error: Box::new(error),
                };
                let added = module.add(message, report_name, context.options);
                added.map_err(in_module)?;
            }
        }
        Ok(Modules(by_reference))
    }

    /// `None` where the report leaves the launch's cubin out.
    pub fn of(&self, launch: &ReportedLaunch) -> Option<&ReportedModule> {
        let modules = self.0.get(&launch.module)?;
        modules.iter().rfind(|it| it.offset < launch.bytes.start)
    }
}

#[derive(Default)]
pub struct ReportedModule {
    /// Where in the report its cubin comes.
    offset: u64,
    /// Every function of the cubin, by its symbol's index.
    functions: FxHashMap<u32, Arc<Entry>>,
    /// The symbol of the function at each load address.
    symbol_at: FxHashMap<u64, u32>,
    /// The lowest symbol of each name. Only device functions can share one.
    symbol_named: FxHashMap<String, u32>,
    pub sources: Arc<SourceTexts>,
}

impl ReportedModule {
    /// Takes in one message about this module. `report_name` becomes the module of its kernels.
    fn add(
        &mut self,
        mut message: SourceData,
        report_name: &str,
        options: &Options,
    ) -> Result<(), LoadError> {
        let mut addresses = Vec::new();
        if !message.cubin.is_empty() {
            addresses = loaded::unload(&mut message.cubin)?;
            if !addresses.is_empty() && options.decoder == DecoderChoice::Nvdisasm {
                return Err(LoadError::LoadedCubin);
            }
            self.add_cubin(Cubin::parse(message.cubin)?, report_name);
        }
        for function in message.load_addresses.unwrap_or_default().functions {
            addresses.push(LoadAddress {
                symbol: function.symbol,
                address: function.address,
            });
        }
        for LoadAddress { symbol, address } in addresses {
            self.symbol_at.insert(address, symbol);
        }
        for file in message.files.unwrap_or_default().files {
            // A file that could not be imported is listed with no content.
            if !file.content.is_empty() {
                let path = String::from_utf8_lossy(&file.path).into();
                Arc::make_mut(&mut self.sources).insert(path, decode_text(file.content).into());
            }
        }
        Ok(())
    }

    fn add_cubin(&mut self, cubin: Cubin, report_name: &str) {
        for entry in Module::of_cubin(report_name, cubin).kernels {
            let Some((_, function)) = entry.in_cubin() else {
                continue;
            };
            let symbol = function.symbol;
            self.symbol_named
                .entry(entry.name.clone())
                .or_insert(symbol);
            self.functions.insert(symbol, entry);
        }
    }

    pub fn function_at(&self, address: u64) -> Option<&Arc<Entry>> {
        self.functions.get(self.symbol_at.get(&address)?)
    }

    pub fn function_named(&self, name: &str) -> Option<&Arc<Entry>> {
        self.functions.get(self.symbol_named.get(name)?)
    }
}
