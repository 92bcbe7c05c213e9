// The order of the mixes and the search along it, on made-up prices and losses.
#include "core/shrink/search/mix.h"
#include "tests/support/suite.h"

namespace fuselens::tests {

class MixTest : public QObject {
    Q_OBJECT

    /// A hundred small layers, and a table whose upgrade pays about as well as that of the fiftieth.
    static std::vector<Choice> decoder() {
        const auto layer = [](double price, double loss) {
            return Choice{.options = {{.price = price, .loss = loss}, {.price = 2 * price}}};
        };
        std::vector<Choice> choices{layer(50, 50 * 50.5)};
        for (int index = 1; index <= 100; ++index)
            choices.push_back(layer(1, index));
        return choices;
    }

private slots:
    void eachMixCostsMoreAndLosesLessThanTheLast() {
        const std::vector<Choice> choices = decoder();
        const MixChain chain(choices, {});
        for (std::size_t mix = 1; mix <= chain.last(); ++mix) {
            QCOMPARE(chain.priceAt(mix), totalOf(choices, chain.picksAt(mix), &Choice::Option::price));
            QCOMPARE(chain.lossAt(mix), totalOf(choices, chain.picksAt(mix), &Choice::Option::loss));
            QVERIFY(chain.priceAt(mix) > chain.priceAt(mix - 1) && chain.lossAt(mix) < chain.lossAt(mix - 1));
        }
    }

    void aLargeUpgradeDoesNotOvershootTheBudget() {
        // Before the table's upgrade, the loss is 3,800 at a price of 200. After it, it is 1,275 at 250.
        constexpr double allowed = 3000;
        const std::vector<Choice> choices = decoder();
        const MixChain chain(choices, {});
        MixSearch search(chain, chain.last(), chain.lossAt(0) / allowed);
        double price = HUGE_VAL;
        while (const auto mix = search.next()) {
            search.note(*mix, chain.lossAt(*mix) / allowed);
            if (chain.lossAt(*mix) <= allowed)
                price = chain.priceAt(*mix);
        }
        QCOMPARE_LE(price, 230);
    }

    void theWantedMixesEndBeforeTheFirstThatIsNot() {
        const std::vector<Choice> choices = decoder();
        const MixChain chain(choices, {});
        QCOMPARE(chain.priceAt(chain.lastWanted([](const Picks& picks) { return picks.front() == 0; })), 200);
    }
};

const Suite<MixTest> mixTest;

} // namespace fuselens::tests

#include "mix_test.moc"
