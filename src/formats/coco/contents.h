#pragma once

#include <string>
#include <vector>

#include "formats/coco/categories.h"
#include "formats/coco/document.h"
#include "formats/coco/join.h"
#include "formats/coco/source.h"

namespace dsvalidate::coco {

/// All that samples are made from, and that the rewriter needs. It never changes, so threads share it.
struct Contents {
  Contents(const std::string& path, const ReadContext& context)
      : source(context.fs, path),
        document(read_document(source, context)),
        join(document),
        categories(read_categories(document, join)) {}

  Source source;
  Document document;
  Join join;
  std::vector<Category> categories;
};

}  // namespace dsvalidate::coco
