#include "features/reports/claims/language/cues.h"

#include <array>
#include <unordered_map>

#include "base/text.h"

namespace assay::reports::claims {
namespace {

struct CueEntry {
  Sense sense;
  // With spaces between them, and "_" between the words of a phrase. A "~" marks a regular verb or
  // noun, which also has its forms in -s, -ed and -ing.
  std::string_view phrases;
};

using enum Cue;
using enum Sense::Trait;

constexpr auto kCueEntries = std::to_array<CueEntry>({
    {{kMove, 1},
     "rise~ rose risen grow~ grew grown growth increase~ up climb~ jump~ surge~ soar~ spike~ "
     "rebound~ "
     "recover~ recovery expand~ expansion uptick uplift upward upwards leap~ leapt swell~ balloon~ "
     "boost~ bounce~_back lengthen~ skyrocket~ upturn"},
    {{kMove, -1},
     "fall~ fell fallen drop~ decline~ decrease~ down slip~ shrink~ shrank shrunk dip~ contracted "
     "contracting contraction ease~ plunge~ plummet~ tumble~ slump~ slide~ slid sink~ sank sunk "
     "reduce~ reduction downward downwards downturn soften~ collapse~ retreat~ dwindle~ erode~ "
     "pull~_back pullback shorten~ cool~_off taper~ subside~"},
    {{kMove, 1, kLoose}, "pick~_up add~ gain~ lift~ raise~ widen~"},
    {{kMove, -1, kLoose}, "lose~ lost shed cut cuts trim~ narrow~"},
    {{kMove, 1, kJudges}, "improve~ improvement~ strengthen~"},
    {{kMove, -1, kJudges}, "worsen~ deteriorate~ deterioration weaken~"},
    {{kMove, 0}, "change~ movement swing~ swung delta"},
    {{kMove, 0, kLoose}, "move~ shift~"},
    {{kMove, 1, 0, 2}, "doubled doubling doubles"},
    {{kMove, 1, 0, 3}, "tripled tripling triples trebled"},
    {{kMove, 1, 0, 4}, "quadrupled quadrupling"},
    {{kMove, -1, 0, 0.5}, "halved halving cut_in_half"},

    {{kCompare, 1},
     "more higher greater larger bigger longer busier heavier pricier dearer costlier older warmer "
     "hotter fuller wider extra additional"},
    {{kCompare, -1},
     "less fewer lower smaller shorter cheaper quieter lighter younger colder cooler thinner"},
    {{kCompare, 1, kJudges}, "better stronger healthier"},
    {{kCompare, -1, kJudges}, "worse weaker poorer softer"},
    {{kCompare, 1, kOfSpeed}, "faster quicker sooner"},
    {{kCompare, -1, kOfSpeed}, "slower"},
    {{kCompare, 1, kOfSize}, "steeper sharper deeper further"},
    {{kCompare, 1, kTakesObject},
     "exceed~ surpass~ outnumber~ outsell~ outsold outspend~ outspent outweigh~ outstrip~ outearn~ "
     "out_earn~ outdraw~ outdrew outproduce~ outraise~ out_raise~ outran outrun~ topped tops "
     "eclipse~ "
     "dwarf~ in_excess_of outyield~ out_yield~"},
    {{kCompare, 1, kTakesObject | kOfSpeed}, "outpace~ outgrew outgrow~"},
    {{kCompare, 1, kTakesObject | kOfLevel}, "above beyond north_of"},
    {{kCompare, 1, kTakesObject | kOfLevel | kLoose},
     "past pass~ cross~ clear~ clear_of breach~ broke"},
    {{kCompare, 1, kTakesObject | kLoose}, "over"},
    {{kCompare, -1, kTakesObject | kOfLevel}, "below beneath short_of shy_of undercut~"},
    {{kCompare, -1, kTakesObject | kOfLevel | kLoose}, "under"},
    {{kCompare, 1, kTakesObject | kJudges},
     "beat~ beaten outperform~ outrank~ outscore~ outdid outdo"},
    {{kCompare, 1, kTakesObject | kOfRace}, "ahead_of ahead edge~_out edge~_past"},
    {{kCompare, -1, kTakesObject | kOfRace}, "behind trail~ lag~ lag~_behind"},
    {{kCompare, -1, kTakesObject | kJudges}, "underperform~"},
    {{kCompare, -1, kTakesObject | kJudges | kOfPlan}, "miss~ short fell_short shortfall~"},
    {{kCompare, -1, kTakesObject | kOfPlan | kOfLevel}, "fell_short_of fall~_short_of"},
    {{kCompare, 1, kTakesObject | kOfPlan},
     "overspend~ overspent overshoot~ overshot overrun~ overran overage"},
    {{kCompare, -1, kTakesObject | kOfPlan},
     "underspend~ underspent undershoot~ undershot unspent saving~"},
    {{kCompare, 1, kTakesObject | kInclusive | kLoose},
     "met meet~ at_or_above met_or_exceeded met_or_beat"},
    {{kCompare, -1, kTakesObject | kInclusive}, "at_or_below at_or_under"},
    {{kEqual},
     "flat unchanged steady the_same identical equal~ level_with tied on_par on_a_par in_line"},
    {{kGap}, "gap~ difference~ differ~ apart separates separated separating spread variance~"},

    {{kExtreme, 1},
     "highest largest biggest greatest most longest busiest heaviest priciest dearest costliest "
     "oldest "
     "warmest hottest fullest widest maximum dominate~ dominant"},
    {{kExtreme, -1},
     "lowest smallest least fewest shortest cheapest quietest lightest youngest coldest thinnest "
     "narrowest minimum slimmest emptiest"},
    {{kExtreme, 1, kLoose}, "runner_up top leading leader lead leads led number_one"},
    {{kExtreme, -1, kLoose}, "bottom laggard"},
    {{kExtreme, 1, kJudges}, "best strongest healthiest"},
    {{kExtreme, -1, kJudges}, "worst weakest poorest softest"},
    {{kExtreme, 1, kOfSpeed}, "fastest quickest"},
    {{kExtreme, -1, kOfSpeed}, "slowest"},
    {{kExtreme, 1, kOfSize}, "steepest sharpest deepest furthest farthest"},
    {{kExtreme, 1, kOfTime},
     "peak~ high_point a_high its_high their_high record_high a_record new_high topped_out crested "
     "high_water_mark"},
    {{kExtreme, -1, kOfTime},
     "trough~ bottomed bottomed_out low_point a_low its_low their_low record_low new_low"},
    {{kSign, 1}, "positive profitable in_the_black surplus"},
    {{kSign, -1}, "negative unprofitable in_the_red deficit loss loss_making lost_money minus"},
    {{kCompare, 1, kTakesObject | kOfRace | kOfStart}, "overtake~ overtook overtaken"},
    {{kCompare, 1, kJudges | kOfPlan}, "favourable favorable"},
    {{kCompare, -1, kJudges | kOfPlan}, "unfavourable unfavorable adverse"},
    {{kCompare, -1, kOfSpeed}, "more_slowly"},
    {{kBeyond},
     "accelerate~ decelerate~ slowed slowing slows slowdown annualised annualized run_rate "
     "compound compounded cagr like_for_like seasonally inflation_adjusted constant_currency"},
    {{kToDate}, "year_to_date ytd so_far_this_year"},
    {{kRank}, "rank~ place placed places position spot"},
    {{kFollowedBy}, "followed_by followed_closely_by"},

    {{kTotal},
     "total~ combined combine~ together altogether overall in_all sum~ cumulative cumulatively "
     "aggregate "
     "collectively jointly between_them add~_up add~_up_to as_a_whole blended company_wide "
     "companywide "
     "full_year whole entire all_told across wide"},
    {{kMean}, "average~ avg mean typical typically"},
    {{kMedian}, "median"},
    {{kShare},
     "share proportion portion account~_for made_up make~_up making_up represent~ contribute~ "
     "contribution percentage mix comprise~ constitute~"},
    {{kPer}, "per for_every for_each apiece ratio"},
    {{kRange}, "range~ vary varied varies varying fluctuate~ hover~"},

    {{kAbout},
     "about around roughly approximately approx some circa close_to near essentially virtually "
     "broadly an_estimated or_so"},
    {{kAbout, -1},
     "nearly almost just_under just_below just_shy_of just_short_of approach~ neared nearing "
     "fell_just_short_of a_little_under slightly_under not_quite"},
    {{kAbout, 1},
     "just_over just_above a_little_over slightly_over slightly_more_than a_little_more_than "
     "barely"},
    {{kBound, 1, kInclusive},
     "at_least no_less_than no_fewer_than upwards_of or_more or_higher or_above or_better"},
    {{kBound, -1, kInclusive},
     "at_most no_more_than no_higher_than or_less or_fewer or_lower or_below"},
    {{kWithin}, "within inside"},

    {{kEvery}, "every each all either both across_the_board everywhere"},
    {{kAlways},
     "always consistently steadily continuously throughout without_interruption month_after_month "
     "year_after_year"},
    {{kAlways, 0, kLoose}, "stay~ remain remains remained kept held"},
    {{kNo}, "no none neither zero_of"},
    {{kNever}, "never at_no_point"},
    {{kNot}, "not fail~_to without yet_to"},
    {{kOnly}, "only sole alone lone"},
    {{kExcept},
     "except except_for except_in excluding apart_from aside_from other_than outside outside_of "
     "besides bar"},
    {{kRest}, "other others rest remaining remainder else"},
    {{kThese}, "these those listed shown"},
    {{kStreak}, "consecutive straight successive in_a_row running"},
    {{kOneOf}, "one_of_the among_the one_of_our among_our one_of_its"},

    {{kFirst}, "first earliest initial"},
    {{kLatest}, "last latest final most_recent current currently now today"},
    {{kPrevious},
     "previous previously prior preceding earlier ago month_on_month month_over_month mom "
     "quarter_on_quarter quarter_over_quarter qoq week_on_week week_over_week wow day_on_day "
     "day_over_day sequentially month_to_month week_to_week quarter_to_quarter the_month_before "
     "the_quarter_before the_week_before the_day_before on_the_month on_the_quarter on_the_week"},
    {{kNext}, "next following later then"},
    {{kYearAgo},
     "year_on_year year_over_year yoy year_earlier year_ago the_year_before prior_year "
     "previous_year "
     "preceding_year last_year on_the_year year_to_year"},
    {{kStart}, "start~ begin~ began opened opening outset"},
    {{kEnd}, "end~ closed closing finish~ exit~"},
    {{kThroughout}, "the_period the_half the_year the_window the_span over_time the_course"},

    {{kArticle}, "the a an our this any"},
    {{kPronoun}, "it its they their them that"},
    {{kVerb},
     "is are was were be been being has have had having do does did came come~ went go goes gone "
     "ran "
     "run runs stood stand~ sat sit~ saw see~ seen got get~ post~ record~ report~ show~ log~ "
     "deliver~ "
     "hold~ land~ settle~ amount~_to work~_out produce~ drew draw~ drove drive~ handle~ carried "
     "carry "
     "carries receive~ achieve~ register~ manage~ supplied supplies supply operate~ serve~ "
     "took take~ made make~ brought bring~ generate~ gave give~ provide~ attract~ process~ "
     "perform~ "
     "turn~ turn~_over change~_hands left leave~ leaving put puts trend~ edge~ tick~ crept inch~ "
     "continue~ enjoy~ suffer~ "
     "came_to comes_to"},
    {{kReach}, "reach~ hit hits hitting touch~"},
    {{kPreposition}, "in on at for during among amongst into onto as_of as_at out_of_all"},
    {{kOf}, "of out_of"},
    {{kBy}, "by"},
    {{kFrom}, "from"},
    {{kTo}, "to through thru"},
    {{kBetween}, "between"},
    {{kSince}, "since after"},
    {{kUntil}, "before until till up_to"},
    {{kThan}, "than versus vs against compared_with compared_to relative_to in_comparison_with"},
    {{kAs}, "as"},
    {{kAnd}, "and or nor plus as_well_as along_with"},
    {{kWith}, "with"},
    {{kWhich}, "which whose where who when"},
    {{kBreak},
     "but while whilst whereas yet though although however despite because so meanwhile even_as "
     "even_though thanks_to due_to"},
    {{kRespectively}, "respectively in_that_order"},
    {{kModal},
     "will would could should may might must shall can if unless whether expect~ aim~ hope~ want~ "
     "need~_to "
     "recommend~ consider perhaps possibly possible probably why please let"},
    {{kFiller},
     "we us you i there here also still just very much far well way slightly sharply steeply "
     "markedly "
     "marginally modestly strongly significantly substantially considerably noticeably comfortably "
     "narrowly clearly easily again already actually exactly precisely fully even too now_that out "
     "off "
     "back away terms point points time_frame single own such many lot bit little full mere merely "
     "further_still "
     "figure figures number numbers level levels result results performance performer performing "
     "worth what "
     "company business firm group size one ones same respective mark separate different common "
     "popular frequent likely dollar absolute relative notable"},
    {{kForeign},
     "der das und ist sind wurde im um auf von mit bei fur nicht ein eine einen betrug lag fiel "
     "stieg "
     "le la les des du une est sont ete dans pour avec sur au aux et el los las una fue fueron por "
     "con "
     "para del y en de il di che nel sono het een van zijn naar nao foi em uma och att pa av sie "
     "nie"},
});

void add_forms(std::string_view phrase, const Sense& sense,
               std::unordered_map<std::string, Sense>& senses) {
  const std::size_t mark = phrase.find('~');
  const std::string root(phrase.substr(0, mark));
  const std::string rest(mark == std::string_view::npos ? "" : phrase.substr(mark + 1));
  senses.try_emplace(root + rest, sense);
  if (mark == std::string_view::npos) return;
  // Spellings that English lacks do no harm.
  const std::string bare = root.ends_with('e') ? root.substr(0, root.size() - 1) : root;
  for (const std::string& form : {root + "s", root + "es", bare + "ed", bare + "ing",
                                  root + root.back() + "ed", root + root.back() + "ing"})
    senses.try_emplace(form + rest, sense);
}

// Each start of a phrase is there too, with no cue unless it has one of its own.
const std::unordered_map<std::string, Sense>& all_senses() {
  static const auto senses = [] {
    std::unordered_map<std::string, Sense> all;
    for (const CueEntry& entry : kCueEntries) {
      for (const std::string& phrase : split(entry.phrases, ' '))
        add_forms(phrase, entry.sense, all);
    }
    std::vector<std::string> starts;
    for (const auto& [phrase, sense] : all) {
      for (std::size_t at = phrase.find('_'); at != std::string::npos;
           at = phrase.find('_', at + 1))
        starts.push_back(phrase.substr(0, at));
    }
    for (const std::string& start : starts) all.try_emplace(start);
    return all;
  }();
  return senses;
}

}  // namespace

Sense take_sense(Tokens& tokens) {
  const auto& senses = all_senses();
  Sense longest;
  std::size_t length = 1;
  std::string phrase;
  for (std::size_t at = 0; at < tokens.size() && !tokens[at].is_figure; ++at) {
    if (at > 0 && tokens[at].word == "-") continue;
    phrase += (at > 0 ? "_" : "") + tokens[at].word;
    const auto found = senses.find(phrase);
    if (found == senses.end()) break;
    if (found->second.cue == kNone) continue;
    longest = found->second;
    length = at + 1;
  }
  tokens = tokens.subspan(length);
  return longest;
}

}  // namespace assay::reports::claims
