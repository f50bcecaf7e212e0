#include "amdmem/base/error.h"
#include "amdmem/pmu/ibs_registers.h"
#include "amdmem/pmu/sampling.h"
#include "support/catch.h"

using namespace amdmem;
using namespace amdmem::pmu;

namespace {

CpuModel amd(unsigned family, unsigned model) {
  return {.vendor = "AuthenticAMD", .family = family, .model = model};
}

Capabilities offering(const std::map<std::string, std::string>& formats) {
  Capabilities capabilities{.cpu = amd(0x1a, 0x02), .ibs = Pmu{.name = "ibs_op", .type = 9}};
  for (const auto& format : formats) {
    capabilities.ibs->formats[format.first] = *parse_format_field(format.second);
  }
  return capabilities;
}

}  // namespace

TEST_CASE("registers decode as the kernel decodes them") {
  struct Case {
    unsigned family, model;
    uint32_t caps;
    uint64_t data2, data3, data_src;
  };
  // The expected words are the output of Linux 6.12's own functions.
  const Case cases[] = {
      {0x19, 0x11, 0xbff, 0, 0x1060001, 0x229080142},
      {0x19, 0x11, 0xbff, 0x2, 0x12c01168081, 0x8362a808042},
      {0x19, 0x11, 0xbff, 0x13, 0x15e0116008d, 0x103a51082042},
      {0x19, 0x11, 0xbff, 0x50, 0x25801160081, 0x103229080002},
      {0x19, 0x11, 0xbff, 0x13, 0x31960092, 0x1e29080024},
      {0x17, 0x31, 0x3ff, 0x2, 0x9601160085, 0x81649808842},
      {0x19, 0x01, 0x3ff, 0x2, 0x9601160085, 0x81649088842},
      {0x19, 0x01, 0x3ff, 0x3, 0x5001070081, 0x1829080242},
      {0x19, 0x21, 0x3ff, 0x3, 0x5001070081, 0x429080442},
      {0x19, 0x11, 0xbff, 0, 0, 0x1e05080021},
  };
  for (const Case& one : cases) {
    const IbsOp op{.caps = one.caps, .data2 = one.data2, .data3 = one.data3};
    CHECK(op.data_source(amd(one.family, one.model)).word == one.data_src);
  }
  CHECK(IbsOp{.data3 = 0xffff012c01060081}.miss_latency() == 300);
  CHECK(IbsOp{.data3 = 0x1060001}.width() == 8);
  CHECK(IbsOp{.data3 = 0x1060011}.page_size() == 2 << 20);
  CHECK_FALSE(IbsOp::parse(std::vector<std::byte>(59)));
}

TEST_CASE("CPU generations") {
  CHECK(amd(0x17, 0x08).zen_generation() == 1);
  CHECK(amd(0x17, 0x71).zen_generation() == 2);
  CHECK(amd(0x19, 0x50).zen_generation() == 3);
  CHECK(amd(0x19, 0xa0).zen_generation() == 4);
  CHECK(amd(0x1a, 0x44).zen_generation() == 5);
  CHECK(amd(0x1a, 0x50).zen_generation() == 6);
  CHECK(amd(0x15, 0x01).zen_generation() == 0);
}

TEST_CASE("a recording's CPU id reads back") {
  CHECK(format_cpu_id(amd(0x19, 0x11)) == "AuthenticAMD,25,17,0");
  CHECK(parse_cpu_id("AuthenticAMD,25,17,1").zen_generation() == 4);
  CHECK_FALSE(parse_cpu_id("AuthenticAMD,25,1,1").reports_hitm());
  CHECK(parse_cpu_id("0x00000000410fd0c0").reports_hitm());
  CHECK_FALSE(parse_cpu_id("").is_amd());
}

TEST_CASE("filter bits go wherever sysfs says") {
  const auto machine =
      offering({{"swfilt", "config2:5"}, {"ldop", "config1:20"}, {"stop", "config:40"}});
  const IbsPlan plan = plan_ibs({.stores = false, .modes = Modes::kUser}, machine);
  CHECK(plan.rung == Rung::kKernelFilters);
  CHECK(plan.kernel.type == 9);
  CHECK(plan.kernel.config == 0);
  CHECK(plan.kernel.config1 == 1 << 20);
  CHECK(plan.kernel.config2 == 1 << 5);
  CHECK(plan.kernel.exclude_kernel == 1);
}

TEST_CASE("the bit that ldop once had is left alone where it means something else") {
  const IbsPlan plan =
      plan_ibs({.stores = false}, offering({{"swfilt", "config2:0"}, {"strmst", "config1:12"}}));
  CHECK(plan.rung == Rung::kKernelPicksMode);
  CHECK(plan.kernel.config1 == 0);
}

TEST_CASE("without swfilt no mode is excluded in the kernel") {
  const IbsPlan plan = plan_ibs({.modes = Modes::kUser}, offering({}));
  CHECK(plan.kernel.exclude_kernel == 0);
  CHECK(plan.stored.exclude_kernel == 1);
}

TEST_CASE("periods and latencies follow the hardware's steps") {
  const auto machine = offering({{"ldlat", "config1:0-11"}});
  CHECK(plan_ibs({.period = 100007}, machine).kernel.sample_period == 100000);
  CHECK(plan_ibs({.period = 1}, machine).kernel.sample_period == 144);
  CHECK(plan_ibs({.min_latency = 127}, machine).kernel.config1 == 0);
  CHECK(plan_ibs({.min_latency = 300}, machine).kernel.config1 == 256);
  CHECK(plan_ibs({.min_latency = 5000}, machine).kernel.config1 == 2048);
}

TEST_CASE("event syntax") {
  const auto events = parse_events("cycles:u,cpu/event=0x120,edge/k");
  REQUIRE(events.size() == 2);
  CHECK((events[0].name == "cycles" && events[0].user && !events[0].kernel));
  const auto machine = offering({{"event", "config:0-7,32-35"}, {"edge", "config:18"}});
  perf_event_attr attr{};
  apply_terms(*machine.ibs, events[1].terms, attr);
  CHECK(attr.config == 0x100040020);
  for (const char* bad : {"", "a,", "cpu/event=1", "cycles:z", "{a,b}", "/x/"}) {
    CHECK_THROWS_AS(parse_events(bad), UsageError);
  }
  CHECK_THROWS_AS(apply_terms(*machine.ibs, {{"edge", "2"}}, attr), UsageError);
  CHECK_THROWS_AS(apply_terms(*machine.ibs, {{"other", "1"}}, attr), UsageError);
}

TEST_CASE("branch filters give exactly their own bits") {
  CHECK(parse_branch_filter("") == PERF_SAMPLE_BRANCH_ANY);
  CHECK(parse_branch_filter("u") == (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER));
  CHECK(parse_branch_filter("IND_CALL") == PERF_SAMPLE_BRANCH_IND_CALL);
  CHECK(parse_branch_filter("cond,save_type") ==
        (PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_TYPE_SAVE));
  CHECK_THROWS_AS(parse_branch_filter("sideways"), UsageError);
}
