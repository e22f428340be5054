// What the lanes of a warp do together: shuffles, votes, matches and reductions. Their members may
// meet from different ops; Collective, in code/op.h, says what that asks of a handler.

#include <algorithm>

#include "model/isa/decoder/family.h"

namespace warpcheck::internal::model {
namespace {

constexpr U16 kCollectiveSteps = 16;

// The results are operand 0, which may be a pair with a predicate. The mask is the last operand.
template <class Inputs>
void EmitCollective(Decoder& d, Handler<Collective<Inputs>> handler, const Type& result,
                    std::type_identity_t<Inputs> inputs) {
  d.Require(d.Take("sync"));
  const Operand& results = d.operand(0);
  const bool paired = results.kind == Operand::Kind::kPair;
  const Slot first = d.Destination(paired ? results.elements[0] : results, result);
  const Slot second = paired ? d.Destination(results.elements[1], kPred) : d.Scratch();
  d.Emit(handler, {.members = d.Source(d.operand_count() - 1, kB32),
                   .result = first,
                   .predicate_result = second,
                   .inputs = inputs});
}

enum class ShuffleMode { kUp, kDown, kButterfly, kIndex };

struct ShuffleInputs {
  Slot value;
  Slot distance;  // To the lane to read from, or for kIndex that lane itself.
  Slot bounds;    // Bits 0 to 4 limit the source lane. Bits 8 to 12 split the warp into segments.
};

// Reading from a lane that takes no part gives zero.
template <ShuffleMode kMode>
void Shuffle(Warp& warp, const Op& /*op*/, Mask lanes, const Collective<ShuffleInputs>& shuffle) {
  const Row& values = warp.row(shuffle.inputs.value);
  const Row& distances = warp.row(shuffle.inputs.distance);
  const Row& bounds = warp.row(shuffle.inputs.bounds);
  Row from;
  Row in_range;
  for (int lane = 0; lane < kLanes; ++lane) {
    const int distance = static_cast<int>(distances[lane] & 31);
    const int segment = static_cast<int>(bounds[lane] >> 8 & 31);
    const int bound = (lane & segment) | (static_cast<int>(bounds[lane] & 31) & ~segment);
    int source = (lane & segment) | (distance & ~segment);
    if (kMode == ShuffleMode::kUp) source = lane - distance;
    if (kMode == ShuffleMode::kDown) source = lane + distance;
    if (kMode == ShuffleMode::kButterfly) source = lane ^ distance;
    const bool valid = kMode == ShuffleMode::kUp ? source >= bound : source <= bound;
    from[lane] = valid ? source : lane;
    in_range[lane] = valid ? 1 : 0;
  }
  Row offered{};
  Write(offered, values, lanes);
  Write(warp.row(shuffle.result), MakeRow([&](int lane) { return offered[from[lane]]; }), lanes);
  Write(warp.row(shuffle.predicate_result), in_range, lanes);
}

void DecodeShfl(Decoder& d) {
  const std::array handlers = {FastHandlerOf<Shuffle<ShuffleMode::kUp>>(kCollectiveSteps),
                               FastHandlerOf<Shuffle<ShuffleMode::kDown>>(kCollectiveSteps),
                               FastHandlerOf<Shuffle<ShuffleMode::kButterfly>>(kCollectiveSteps),
                               FastHandlerOf<Shuffle<ShuffleMode::kIndex>>(kCollectiveSteps)};
  d.Require(d.Take("b32"));
  EmitCollective(
      d, handlers[d.RequireOneOf({"up", "down", "bfly", "idx"})], kB32,
      {.value = d.Source(1, kB32), .distance = d.Source(2, kB32), .bounds = d.Source(3, kB32)});
}

enum class Ballot : U32 { kAll, kAny, kUniform, kBits };

struct VoteInputs {
  Slot predicate;
  Slot ballot;  // A constant that holds a Ballot.
};

void Vote(Warp& warp, const Op& /*op*/, Mask lanes, const Collective<VoteInputs>& vote) {
  const Mask yes = TrueLanes(warp.row(vote.inputs.predicate));
  const auto ballot = static_cast<Ballot>(warp.row(vote.inputs.ballot)[FirstLane(lanes)]);
  const Row& members = warp.row(vote.members);
  if (ballot == Ballot::kBits) {
    const Row votes = MakeRow([&](int lane) { return yes & lanes & members[lane]; });
    return Write(warp.row(vote.result), votes, lanes);
  }
  Write(warp.row(vote.result), MakeRow([&](int lane) -> U32 {
          const Mask group = members[lane] & lanes;
          const Mask votes = yes & group;
          if (ballot == Ballot::kAny) return votes != 0 ? 1 : 0;
          return votes == group || (ballot == Ballot::kUniform && votes == 0) ? 1 : 0;
        }),
        lanes);
}

void DecodeVote(Decoder& d) {
  const int ballot = d.RequireOneOf({"all", "any", "uni", "ballot"});
  EmitCollective(d, FastHandlerOf<Vote>(kCollectiveSteps), d.TakeType(),
                 {.predicate = d.Source(1, kPred), .ballot = d.Constant(ballot)});
}

// The two words of the value that the lanes compare.
struct MatchInputs {
  Slot low;
  Slot high;
};

template <bool kAll>
void Match(Warp& warp, const Op& /*op*/, Mask lanes, const Collective<MatchInputs>& match) {
  const Row low = warp.row(match.inputs.low);
  const Row high = warp.row(match.inputs.high);
  for (const int lane : Lanes(lanes)) {
    const Mask group = warp.row(match.members)[lane] & lanes;
    Mask same = 0;
    for (int other = 0; other < kLanes; ++other) {
      same |= ((low[other] ^ low[lane]) | (high[other] ^ high[lane])) == 0 ? kLaneBits[other] : 0;
    }
    same &= group;
    warp.row(match.result)[lane] = kAll && same != group ? 0 : same;
    warp.row(match.predicate_result)[lane] = same == group ? 1 : 0;
  }
}

void DecodeMatch(Decoder& d) {
  const Type type = d.TakeType();
  const Slot value = d.Source(1, type);
  const auto handler = d.RequireOneOf({"any", "all"}) == 1
                           ? HandlerOf<Match<true>>(kCollectiveSteps)
                           : FastHandlerOf<Match<false>>(kCollectiveSteps);
  EmitCollective(d, handler, kB32, {.low = value, .high = type.bits == 64 ? value + 1 : Slot()});
}

constexpr U32 kNan = 0x7FFFFFFF;

// The greater or lesser of two floats whose NaNs are canonical. -0 is less than +0.
template <bool kGreatest, bool kNanWins>
U32 FloatExtremum(U32 a, U32 b) {
  if (a == kNan || b == kNan) return kNanWins ? kNan : (a == kNan ? b : a);
  const auto order = [](U32 bits) { return bits >> 31 != 0 ? ~bits : bits | 0x80000000; };
  return (order(a) > order(b)) == kGreatest ? a : b;
}

// One way in which redux combines two lanes' values.
struct Reducer {
  std::string_view name;
  U32 (*combine)(U32 a, U32 b);
};

constexpr Reducer kReducers[] = {
    {"min", [](U32 a, U32 b) { return std::min(a, b); }},
    {"max", [](U32 a, U32 b) { return std::max(a, b); }},
    {"add", [](U32 a, U32 b) { return a + b; }},
    {"and", [](U32 a, U32 b) { return a & b; }},
    {"or", [](U32 a, U32 b) { return a | b; }},
    {"xor", [](U32 a, U32 b) { return a ^ b; }},
    {"min.s32", [](U32 a, U32 b) { return static_cast<S32>(a) < static_cast<S32>(b) ? a : b; }},
    {"max.s32", [](U32 a, U32 b) { return static_cast<S32>(a) > static_cast<S32>(b) ? a : b; }},
    {"min.f32", FloatExtremum<false, false>},
    {"max.f32", FloatExtremum<true, false>},
    {"min.NaN.f32", FloatExtremum<false, true>},
    {"max.NaN.f32", FloatExtremum<true, true>},
};

struct ReduceInputs {
  Slot value;
  Slot reducer;  // A constant that holds an index into kReducers.
};

void Reduce(Warp& warp, const Op& /*op*/, Mask lanes, const Collective<ReduceInputs>& reduce) {
  const Row values = warp.row(reduce.inputs.value);
  while (lanes != 0) {
    const int first = FirstLane(lanes);
    const Mask group = (warp.row(reduce.members)[first] & lanes) | kLaneBits[first];
    const auto combine = kReducers[warp.row(reduce.inputs.reducer)[first]].combine;
    U32 total = values[first];
    for (const int lane : Lanes(group & (group - 1))) total = combine(total, values[lane]);
    for (const int lane : Lanes(group)) warp.row(reduce.result)[lane] = total;
    lanes &= ~group;
  }
}

void EmitReduce(Decoder& d, std::string_view reducer, const Type& type, Slot value) {
  const auto index = std::ranges::find(kReducers, reducer, &Reducer::name) - kReducers;
  EmitCollective(d, HandlerOf<Reduce>(kCollectiveSteps), type,
                 {.value = value, .reducer = d.Constant(index)});
}

void DecodeRedux(Decoder& d) {
  std::string_view name = kReducers[d.RequireOneOf({"min", "max", "add", "and", "or", "xor"})].name;
  if (d.TakeType().is_signed() && name != "add") name = name == "min" ? "min.s32" : "max.s32";
  EmitReduce(d, name, kB32, d.Source(1, kB32));
}

void DecodeFloatRedux(Decoder& d) {
  const Type type = d.TakeType();
  const Slot value =
      d.Compute(Vector([](U32 a, U32 kept) { return (a & kNan) > 0x7F800000 ? kNan : a & kept; }),
                {d.Source(1, type), d.Constant(d.Take("abs") ? kNan : ~0U)});
  const bool is_min = d.RequireOneOf({"min", "max"}) == 0;
  if (d.Take("NaN")) return EmitReduce(d, is_min ? "min.NaN.f32" : "max.NaN.f32", type, value);
  EmitReduce(d, is_min ? "min.f32" : "max.f32", type, value);
}

void Elect(Warp& warp, const Op& /*op*/, Mask lanes, const Collective<>& election) {
  for (const int lane : Lanes(lanes)) {
    const int leader = FirstLane(warp.row(election.members)[lane] & lanes);
    warp.row(election.result)[lane] = leader;
    warp.row(election.predicate_result)[lane] = lane == leader ? 1 : 0;
  }
}

void DecodeElect(Decoder& d) { EmitCollective(d, HandlerOf<Elect>(kCollectiveSteps), kB32, {}); }

void ActiveMask(Warp& warp, const Op& /*op*/, Mask lanes, const BroadcastOperands& operands) {
  Broadcast(warp, operands.result, lanes, lanes);
}

void DecodeActivemask(Decoder& d) {
  d.Require(d.Take("b32"));
  d.Result(kB32, d.Compute(HandlerOf<ActiveMask>(/*steps=*/2)));
}

constexpr InstructionSpec kCollectiveInstructions[] = {
    {"shfl sync up|down|bfly|idx b32", DecodeShfl},
    {"vote sync all|any|uni pred", DecodeVote},
    {"vote sync ballot b32", DecodeVote},
    {"match any|all sync b32|b64", DecodeMatch},
    {"redux sync add|min|max $word", DecodeRedux},
    {"redux sync $logic b32", DecodeRedux},
    {"redux sync min|max [abs] [NaN] f32", DecodeFloatRedux},
    {"elect sync", DecodeElect},
    {"activemask b32", DecodeActivemask},
};

}  // namespace

InstructionFamily CollectiveInstructions() { return kCollectiveInstructions; }

}  // namespace warpcheck::internal::model
