#include "platform/search/thesaurus.h"

#include "base/text.h"
#include "platform/search/terms.h"

namespace assay::search {
namespace {

constexpr float kSpellingTrust = 0.9F;
constexpr float kSynonymTrust = 0.7F;

// Other spellings of one thing. A semicolon ends a group.
constexpr std::string_view kSpellings =
    "acct,account;addr,address;adj,adjusted;agg,aggregate;amt,amount;avg,average,mean;bal,balance;"
    "calc,calculated;cat,category;cfg,config,configuration;cnt,count;conv,conversion;"
    "cum,cumulative,running total;cur,curr,current;ccy,currency;cust,customer;db,database;"
    "dept,department;desc,description;diff,difference;dim,dimension;dist,distribution;dt,date;"
    "dur,duration;emp,employee;env,environment;err,error;est,estimate;evt,event;freq,frequency;"
    "fx,exchange rate;geo,geography,geographic;hist,history,historical;id,identifier;idx,index;"
    "info,information;inv,invoice;lang,language;lat,latitude;lon,lng,longitude;loc,location;"
    "max,maximum;min,minimum;mgr,manager;mkt,market;mktg,marketing;msg,message;num,nbr,number;"
    "org,organization,organisation;pct,perc,percent,percentage;perf,performance;pmt,payment;"
    "prev,previous;px,price;qty,quantity;req,request;rev,revenue;seg,segment;src,source;"
    "dst,dest,destination;stats,statistics;std,stddev,standard deviation;subs,subscription;"
    "ts,timestamp;tx,txs,txn,trx,transaction;uniq,unique,distinct;usr,user;val,value;ver,version;"
    "vol,volume;xfer,transfer;util,utilization,utilisation;"
    "hr,hour,hourly;day,daily;wk,week,weekly;mo,mth,month,monthly;qtr,quarter,quarterly;"
    "yr,year,yearly,annual,annualized,annualised;"
    "7d,7 days,last week,past week;30d,30 days,last month,past month;24h,24 hours;"
    "dau,daily active users;wau,weekly active users;mau,monthly active users;"
    "ytd,year to date;mtd,month to date;qtd,quarter to date;yoy,year over year;"
    "mom,month over month;wow,week over week;qoq,quarter over quarter;"
    "arr,annual recurring revenue;mrr,monthly recurring revenue;arpu,average revenue per user;"
    "aov,average order value;ltv,clv,lifetime value;cac,customer acquisition cost;"
    "cogs,cost of goods sold;gmv,gross merchandise value;ctr,click through rate;"
    "cvr,conversion rate;cpc,cost per click;cpa,cost per acquisition;roi,return on investment;"
    "roas,return on ad spend;nps,net promoter score;csat,customer satisfaction;"
    "kpi,key performance indicator;sku,stock keeping unit;pnl,profit and loss;"
    "apr,annual percentage rate;apy,annual percentage yield;aum,assets under management;"
    "mmm,marketing mix model;mta,multi touch attribution;os,operating system;usd,dollar;eur,euro";

// Words of near meaning.
constexpr std::string_view kSynonyms =
    "count,number of,how "
    "many,cnt;amount,value,volume;share,percentage,pct,proportion,ratio,fraction;"
    "total,sum,overall;all time,so far,ever,to date,lifetime,total;"
    "latest,current,now,today,recent,snapshot;over time,trend,history,time series,daily;"
    "top,largest,biggest,highest,most,leading,ranking,leaderboard,popular;"
    "lowest,smallest,least,bottom;median,p50,typical;distribution,histogram,spread,breakdown;"
    "growth,increase,change;decrease,decline,drop;"
    "user,customer,client,member,people,person;employee,staff,headcount;supplier,vendor;"
    "seller,merchant;product,item,sku;order,purchase,buy;store,shop;"
    "revenue,sales,income,earnings,turnover;cost,expense,spend;spend,payment,pay,paid;"
    "fee,charge,commission;profit,margin;refund,return,reversal;discount,coupon,promotion;"
    "inventory,stock;shipment,delivery;invoice,bill;salary,wage,compensation;"
    "loan,borrow,debt;lend,lent,lender;interest,yield,return;balance,holdings;hold,holder;"
    "inflow,inbound,incoming;outflow,outbound,outgoing;transfer,send,sent;trade,swap,exchange;"
    "signup,sign up,registration,register,join,onboarding;login,sign in;"
    "churn,attrition,cancel,lapsed,inactive,dormant;retention,retain,returning,come back,repeat;"
    "usage,activity,engagement;visit,session,traffic;referral,invite;reward,incentive,bonus;"
    "campaign,advertising,ads;channel,medium;funnel,conversion;"
    "country,region,geography,location;category,type,kind,segment,class;"
    "error,failure,fault;success,succeed;delay,late,latency,lag,wait;duration,how long,elapsed;"
    "create,new,launch;delete,remove;start,begin;forecast,prediction,projection;"
    "target,goal,budget;ticket,issue,case;rating,score;page,screen;log,event;action,activity;"
    "refund,reimburse,repay;queue,wait,pending,backlog;failure,revert,reject,unsuccessful;"
    "money,funds,cash,amount;currency,asset;company,business,firm,organization;"
    "owner,holder;address,wallet,account;provider,host,vendor;device,platform;app,application;"
    "price,worth,valuation;size,length;speed,throughput,rate;peak,maximum;capacity,quota;"
    "leave,exit,outflow;enter,entry,arrive;earn,income,reward;loss,lose;gain,profit;"
    "fraud,suspicious,abuse;anomaly,outlier,unusual;label,tag,name;status,state;link,mapping;"
    "first,initial,earliest;plan,tier;deposit,contribution;"
    "withdrawal,payout,redemption;energy,power,electricity;consumption,usage";

void add_groups(Thesaurus& thesaurus, std::string_view groups, float trust) {
  for (const std::string& group : split(groups, ';')) thesaurus.add_group(split(group, ','), trust);
}

std::string stems_of(std::string_view phrase) {
  std::vector<std::string> stems;
  for (std::string_view word = take_word(phrase); !word.empty(); word = take_word(phrase))
    stems.push_back(stem(fold(word)));
  return join(stems, " ");
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text))
    words.push_back(word);
  return words;
}

bool is_abbreviation(std::string_view word) {
  return word.size() >= 2 && word.size() <= Thesaurus::kLongestPhrase &&
         std::ranges::all_of(word, is_upper);
}

// The last of `words`, if their first letters spell `abbreviation`.
std::string spelled_out(std::string_view abbreviation, std::span<const std::string_view> words) {
  if (!is_abbreviation(abbreviation) || words.size() < abbreviation.size()) return {};
  words = words.last(abbreviation.size());
  std::string initials;
  for (const std::string_view word : words) initials += word.front();
  if (!equals_ignoring_case(initials, abbreviation)) return {};
  return {words.front().begin(), words.back().end()};
}

}  // namespace

const Thesaurus& Thesaurus::general() {
  static const Thesaurus thesaurus = [] {
    Thesaurus made;
    add_groups(made, kSpellings, kSpellingTrust);
    add_groups(made, kSynonyms, kSynonymTrust);
    return made;
  }();
  return thesaurus;
}

void Thesaurus::add_group(std::span<const std::string> phrases, float trust) {
  std::vector<std::vector<std::string>> terms;
  terms.reserve(phrases.size());
  for (const std::string& phrase : phrases) terms.push_back(terms_of(phrase));
  for (std::size_t own = 0; own < phrases.size(); ++own) {
    std::vector<Meaning>& meanings = meanings_[stems_of(phrases[own])];
    for (const std::vector<std::string>& other : terms) {
      if (other.empty() || other == terms[own]) continue;
      if (std::ranges::count(meanings, other, &Meaning::terms) == 0)
        meanings.push_back({other, trust});
    }
  }
}

void Thesaurus::learn_from(std::string_view prose) {
  constexpr std::size_t kReach = 80;
  for (std::size_t open = prose.find('('); open != std::string_view::npos;
       open = prose.find('(', open + 1)) {
    const std::string_view rest = prose.substr(open + 1, kReach);
    const auto inside = words_of(rest.substr(0, rest.find(')')));
    const auto before =
        words_of(prose.substr(open - std::min(open, kReach), std::min(open, kReach)));
    if (inside.empty() || before.empty()) continue;
    const std::string_view abbreviation = inside.size() == 1 ? inside.front() : before.back();
    const std::string phrase = spelled_out(abbreviation, inside.size() == 1 ? before : inside);
    if (!phrase.empty()) add_group(std::array{std::string(abbreviation), phrase}, kSpellingTrust);
  }
}

std::span<const Thesaurus::Meaning> Thesaurus::meanings_of(std::string_view stems) const {
  const auto found = meanings_.find(stems);
  return found == meanings_.end() ? std::span<const Meaning>() : found->second;
}

}  // namespace assay::search
