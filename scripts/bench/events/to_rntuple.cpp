// to_rntuple TREE.root NTUPLE.root converts the tree Events with ROOT's importer and its default settings.
#include <ROOT/RNTupleImporter.hxx>

int main(int, char **argv) {
  auto importer = ROOT::Experimental::RNTupleImporter::Create(argv[1], "Events", argv[2]);
  importer->SetIsQuiet(true);
  importer->Import();
}
