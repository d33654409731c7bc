//! Divides the screen, scrolls each pane to its cursor, and works out what is in view.

use ratatui::layout::Rect;

use super::areas::{
    Areas, below, below_headings, inside_border, scrolled, split_bottom, split_left,
};
use super::canvas::Focus;
use super::details;
use super::lists::kind::ListKind;
use super::lists::list::List;
use super::pane_settings::{Pane, PaneSettings, Side};
use super::panes::code::Highlights;
use super::panes::diff::DiffPane;
use super::panes::header;
use super::panes::help::HelpPage;
use super::panes::kernels::KernelTable;
use super::panes::launch::LaunchPane;
use super::panes::list::ListPane;
use super::panes::listing::{self, ListingPane};
use super::panes::matrix::{self, MatrixPane};
use super::panes::outline::OutlinePane;
use super::panes::overview::OverviewPane;
use super::panes::prose::{self, Prose};
use super::panes::source::SourcePane;
use super::panes::strip::{self, Strip};
use super::panes::timeline::TimelinePane;
use super::search::{Pattern, Query};
use super::state::{KernelScreen, Overlay, Page, PageKind, PromptKind, Screen, State};
use super::view::View;
use super::widths::{self, Needs, Widths};

/// All that one frame shows, beyond what can be read straight from the state.
#[derive(Default)]
pub struct Layout {
    pub header: Rect,
    pub body: Body,
    /// The pane of a failed build, under the body.
    pub fault: Option<TextPane>,
    /// What goes with the list of kernels, with its title: a program's output, or the builds of a sweep that failed.
    pub output: Option<(String, TextPane)>,
    pub footer: Rect,
    pub areas: Areas,
}

#[derive(Default)]
pub enum Body {
    #[default]
    Empty,
    Help(HelpPage),
    Details(TextPane),
    KernelList(KernelTable),
    Launch(LaunchPane),
    Kernel {
        upper: Upper,
        lower: Lower,
    },
}

/// The main part of a kernel's screen.
pub enum Upper {
    Panes(Box<Panes>),
    Diff(DiffPane),
}

pub struct Panes {
    pub side: SidePane,
    pub listing: ListingPane,
    pub strip: Strip,
    pub matrix: MatrixPane,
}

pub enum SidePane {
    Outline(OutlinePane),
    Source(SourcePane),
}

/// What lies under the main part.
pub enum Lower {
    Details(TextPane),
    Overview(OverviewPane),
    List(ListPane),
    Timeline(TimelinePane),
}

/// A pane that holds nothing but sentences.
pub struct TextPane {
    pub area: Rect,
    pub text: Prose,
}

/// A screen with fewer rows has no footer.
const MIN_HEIGHT_FOR_FOOTER: u16 = 3;

impl Layout {
    pub fn new(area: Rect, state: &mut State, highlights: &mut Highlights) -> Layout {
        let footer_rows = if area.height >= MIN_HEIGHT_FOR_FOOTER {
            1
        } else {
            0
        };
        let (rest, footer) = split_bottom(area, footer_rows);
        let header_rows = header::height(rest, state);
        let body = below(rest, header_rows);
        let mut layout = Layout {
            header: Rect {
                height: header_rows,
                ..rest
            },
            footer,
            ..Layout::default()
        };
        if let Screen::Kernel(_) = state.screen
            && let Some(view) = &mut state.view
        {
            view.refresh_details(state.panes.shows_pairs);
        }
        layout.body = match state.overlay {
            Some(Overlay::Page(page)) => layout.page(body, state, page),
            Some(Overlay::Prompt(_)) | None => layout.screen(body, state, highlights),
        };
        layout
    }

    fn page(&mut self, area: Rect, state: &mut State, mut page: Page) -> Body {
        let body = match page.kind {
            PageKind::Help => {
                self.areas.page = area;
                Body::Help(HelpPage::new(
                    area,
                    &state.preferences.keymap,
                    &mut page.top,
                ))
            }
            PageKind::Details => {
                self.areas.page = inside_border(area);
                let sentences = details::page::sentences(state);
                let text = Prose::scrolled(self.areas.page, &sentences, &mut page.top);
                Body::Details(TextPane { area, text })
            }
        };
        state.overlay = Some(Overlay::Page(page));
        body
    }

    fn screen(&mut self, area: Rect, state: &mut State, highlights: &mut Highlights) -> Body {
        let area = self.make_room_for_fault(area, state);
        match state.screen {
            Screen::KernelList { .. } => {
                let area = self.make_room_for_output(area, state);
                let table = KernelTable::new(area, &mut state.picker, &state.session);
                self.areas.kernels = table.rows_area;
                Body::KernelList(table)
            }
            Screen::Kernel(KernelScreen::Launch) => {
                let pane = |view| {
                    Body::Launch(LaunchPane::new(
                        area,
                        view,
                        &state.session,
                        state.launch_row,
                    ))
                };
                state.view.as_ref().map(pane).unwrap_or_default()
            }
            Screen::Kernel(screen) => self
                .kernel(area, state, screen, highlights)
                .unwrap_or_default(),
        }
    }

    /// Gives a fault up to the lower half of an area, and returns the rest.
    fn make_room_for_fault(&mut self, area: Rect, state: &State) -> Rect {
        let Some(fault) = state.fault_in_pane() else {
            return area;
        };
        let lines = details::fault::lines(&fault);
        let text_rows = prose::height(&lines, area.width).min(area.height / 2);
        let (rest, area) = split_bottom(area, text_rows + 1);
        let text = Prose::from_top(inside_border(area), &lines);
        self.fault = Some(TextPane { area, text });
        rest
    }

    /// Gives the end of the output up to a third of an area, and returns the rest.
    fn make_room_for_output(&mut self, area: Rect, state: &State) -> Rect {
        let Some((title, lines)) =
            details::fault::output(&state.session).filter(|_| self.fault.is_none())
        else {
            return area;
        };
        let text_rows = prose::height(&lines, area.width).min(area.height / 3);
        let (rest, area) = split_bottom(area, text_rows + 1);
        let text = Prose::scrolled(inside_border(area), &lines, &mut { usize::MAX });
        self.output = Some((title, TextPane { area, text }));
        rest
    }

    /// `None` where no kernel is open.
    fn kernel(
        &mut self,
        area: Rect,
        state: &mut State,
        screen: KernelScreen,
        highlights: &mut Highlights,
    ) -> Option<Body> {
        let overview = self.overview(area, state, screen);
        let view = state.view.as_mut()?;
        let is_free = self.fault.is_none() && overview.is_none() && view.list.is_none();
        let timeline =
            (state.panes.shows_timeline && is_free).then(|| TimelinePane::new(area, view));
        let lower_rows = if self.fault.is_some() {
            0
        } else if let Some(overview) = &overview {
            overview.area.height
        } else if let Some(timeline) = &timeline {
            timeline.area.height
        } else if let Some(list) = &view.list {
            rows_for_list(list, area.height)
        } else {
            rows_for_details(area.height)
        };
        let (upper_area, lower_area) = split_bottom(area, lower_rows);
        let upper = match screen {
            KernelScreen::Panes | KernelScreen::Launch => {
                Upper::Panes(Box::new(self.panes(upper_area, state, highlights)?))
            }
            KernelScreen::Diff => {
                let diff = DiffPane::new(upper_area, state.view.as_mut()?, highlights)?;
                self.areas.diff = diff.rows_area;
                Upper::Diff(diff)
            }
        };

        let view = state.view.as_mut()?;
        let lower = if let Some(overview) = overview {
            Lower::Overview(overview)
        } else if let Some(timeline) = timeline {
            Lower::Timeline(timeline)
        } else if let Some(list) = &mut view.list {
            let pane = ListPane::new(lower_area, list, &view.kernel);
            self.areas.list = pane.rows_area;
            Lower::List(pane)
        } else {
            let inner = inside_border(lower_area);
            let text = if screen == KernelScreen::Panes && state.panes.is_focus_on(Side::Outline) {
                Prose::fitted(inner, &details::page::of_block(view))
            } else if screen == KernelScreen::Diff {
                let mut sentences = Vec::from_iter(details::page::of_measured_change(view));
                sentences.extend_from_slice(&view.details.sentences);
                Prose::fitted(inner, &sentences)
            } else {
                Prose::fitted(inner, &view.details.sentences)
            };
            Lower::Details(TextPane {
                area: lower_area,
                text,
            })
        };
        Some(Body::Kernel { upper, lower })
    }

    /// `None` where it is not wanted, or has no room.
    fn overview(&self, body: Rect, state: &State, screen: KernelScreen) -> Option<OverviewPane> {
        const MIN_BODY_HEIGHT: u16 = 14;

        let view = state.view.as_ref()?;
        let is_wanted = view.shows_overview && screen == KernelScreen::Panes;
        let has_room = self.fault.is_none() && body.height >= MIN_BODY_HEIGHT;
        (is_wanted && has_room).then(|| OverviewPane::new(body, view, &state.preferences.keymap))
    }

    /// `None` where no kernel is open.
    fn panes(
        &mut self,
        area: Rect,
        state: &mut State,
        highlights: &mut Highlights,
    ) -> Option<Panes> {
        let view = state.view.as_mut()?;
        let is_stacked = widths::has_source_below(area, &state.panes);
        let (area, source_area) = split_bottom(area, if is_stacked { area.height / 2 } else { 0 });
        scroll_listing(view, below_headings(area));
        let strip_width = strip::width(area.width, &view.kernel);
        let needs = Needs {
            listing: listing::least_width(view, state.panes.shows_pairs) + strip_width,
            matrix: matrix::full_width(view.analysis()),
        };
        let widths = Widths::new(area.width, &state.panes, needs, is_stacked);
        let (side_area, rest) = split_left(area, widths.side);
        let side_area = if is_stacked { source_area } else { side_area };
        let (listing_area, matrix_area) = split_left(rest, rest.width - widths.matrix);
        state.sources.follow_cursor(view, state.panes.side);

        let focus = focus_of(Pane::Side, &state.panes, view);
        let side = if state.panes.side == Side::Outline {
            let pane = OutlinePane::new(side_area, focus, view);
            self.areas.side = pane.rows_area;
            SidePane::Outline(pane)
        } else {
            self.areas.side = below_headings(side_area);
            SidePane::Source(SourcePane::new(side_area, focus, &mut state.sources))
        };

        // Matches light up while a search is being typed.
        let search = match &state.overlay {
            Some(Overlay::Prompt(prompt)) if prompt.kind == PromptKind::Search => {
                Pattern::new(prompt.line.value())
            }
            _ => state.search.as_ref().and_then(Query::pattern),
        };
        let focus = focus_of(Pane::Listing, &state.panes, view);
        let rows_area = below_headings(listing_area);
        (self.areas.listing, self.areas.strip) =
            split_left(rows_area, rows_area.width.saturating_sub(strip_width));
        let listing = ListingPane::new(
            listing_area,
            self.areas.listing,
            focus,
            view,
            search,
            state.panes.pair_filter,
            highlights,
        );
        let strip = Strip::new(self.areas.strip, view);

        let focus = focus_of(Pane::Matrix, &state.panes, view);
        let matrix = MatrixPane::new(matrix_area, focus, view, state.panes.columns);
        self.areas.matrix = below_headings(matrix_area);
        self.areas.matrix_registers = matrix.registers_by_cell();
        Some(Panes {
            side,
            listing,
            strip,
            matrix,
        })
    }
}

/// Scrolls the listing to the cursor, and notes how wide its instructions are. That only grows while the user
/// scrolls, so that the panes do not keep changing their widths.
fn scroll_listing(view: &mut View, rows_area: Rect) {
    let old_top = view.scroll.listing;
    view.scroll.listing = scrolled(old_top, view.cursor_row(), view.rows.count, rows_area);
    if old_top.abs_diff(view.scroll.listing) > usize::from(rows_area.height) {
        view.widest_text = 0;
    }
    view.widest_text = view.widest_text.max(listing::widest_text(view, rows_area));
}

/// An open list has the keys, and then none of the panes has.
fn focus_of(pane: Pane, settings: &PaneSettings, view: &View) -> Focus {
    if settings.focus == pane && view.list.is_none() {
        Focus::Here
    } else {
        Focus::Elsewhere
    }
}

/// Half of the body, unless the list is the peak and its groups are folded.
fn rows_for_list(list: &List, body_height: u16) -> u16 {
    /// For the tabs, the headings and the notes.
    const ROWS_ABOVE_ITEMS: usize = 9;

    let half = body_height / 2;
    match list.kind {
        ListKind::Peak => (list.items.len() + ROWS_ABOVE_ITEMS).min(half.into()) as u16,
        _ => half,
    }
}

/// The height of the pane of details, with its rule: about a ninth of the body's.
fn rows_for_details(body_height: u16) -> u16 {
    const MIN_BODY_HEIGHT: u16 = 10;
    if body_height < MIN_BODY_HEIGHT {
        return 0;
    }
    (body_height / 9 + 2).clamp(4, 7)
}
